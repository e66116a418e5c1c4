"""Libraries that draw no noise of their own, and whose insides a trace leaves out."""

from dpspec._registry import register

register("sklearn", tested_with=["1.7"], hides_frames=True)
register("joblib", tested_with=["1.4", "1.6"], hides_frames=True)
register("attr", tested_with=["23.2", "26.1"], hides_frames=True)
register("attrs", tested_with=["23.2", "26.1"], hides_frames=True)
register("hypothesis", tested_with=["6.112", "6.177"], hides_objects=True)
register("_pytest", tested_with=["8.1", "9.2"], hides_objects=True)
