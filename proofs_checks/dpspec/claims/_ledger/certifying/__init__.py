"""The rules that certify a pandas release, checked against pandas itself."""
