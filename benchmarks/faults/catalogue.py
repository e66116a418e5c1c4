"""Eleven faults in released libraries, one on two domains, with their reports; and six controls."""

from importlib import import_module

import attrs

from benchmarks.faults.case import Case


@attrs.frozen
class Entry:
    """`builder` names a function under cases/, and `environment` a file under requirements/."""

    environment: str
    builder: str
    fault: str | None = None
    source: str | None = None

    def build(self) -> Case:
        module, function = self.builder.split(".")
        case: Case = getattr(import_module(f"benchmarks.faults.cases.{module}"), function)()
        return case


CATALOGUE = {
    "dpl_linreg_lower_bound": Entry(
        "current",
        "ibm.linear_regression",
        "one term's sensitivity ignores the upper bound",
        "https://github.com/IBM/differential-privacy-library/issues/105",
    ),
    "dpl_logreg_classes": Entry(
        "current",
        "ibm.logistic_regression",
        "the classes come from the data",
        "https://github.com/IBM/differential-privacy-library/issues/106",
    ),
    "dpl_quantile_underflow": Entry(
        "current",
        "ibm.median",
        "raises once thousands of ties make the weights underflow",
        "https://github.com/IBM/differential-privacy-library/issues/107",
    ),
    "dpl_laplace_precision": Entry(
        "current",
        "ibm.laplace_sum",
        "the output's precision shows the sum",
        "Haney et al. (2022), arXiv:2207.13793",
    ),
    "dpl_sum_overflow": Entry(
        "current",
        "ibm.integer_sum",
        "a 64-bit sum overflows before the noise",
        "a kind of fault described by Casacuberta et al. (2022), arXiv:2207.10635",
    ),
    "opendp_sampler_bias": Entry(
        "older",
        "opendp_core.laplace_count",
        "the integer Laplace sampler is biased",
        "https://github.com/opendp/opendp/issues/2638",
    ),
    "opendp_threshold_delta": Entry(
        "current",
        "opendp_core.thresholded_counts",
        "δ omits counts equal to the threshold",
        "https://github.com/opendp/opendp/issues/2922",
    ),
    "opendp_polars_fill_nan": Entry(
        "current",
        "opendp_polars.filled_sum",
        "one null turns the whole sum to 0",
        "https://github.com/opendp/opendp/issues/2936",
    ),
    "opendp_theil_sen_odd_row": Entry(
        "current",
        "opendp_sklearn.linear_regression",
        "drops the last row of an odd table, so one added row swaps a pair",
        "https://github.com/opendp/opendp/issues/2950",
    ),
    "pipelinedp_vector_clip": Entry(
        "older",
        "pipeline.vector_sum",
        "clips after summing",
        "https://github.com/OpenMined/PipelineDP/issues/551",
    ),
    "pipelinedp_vector_clip_nonempty": Entry(
        "older",
        "pipeline.nonempty_vector_sum",
        "clips after summing",
        "https://github.com/OpenMined/PipelineDP/issues/551",
    ),
    "snsql_approx_bounds_inf": Entry(
        "smartnoise",
        "smartnoise.estimated_bounds",
        "raises on an infinite record",
        "https://github.com/opendp/smartnoise-sdk/issues/574",
    ),
    "ok_dpl_geometric": Entry("current", "ibm.geometric_count"),
    "ok_dpl_histogram": Entry("current", "ibm.histogram"),
    "ok_opendp_gaussian": Entry("current", "opendp_core.gaussian_count"),
    "ok_opendp_laplace_float": Entry("current", "opendp_core.laplace_sum"),
    "ok_opendp_laplace_int": Entry("current", "opendp_core.laplace_count"),
    "ok_opendp_rr": Entry("current", "opendp_core.randomised_response"),
}
