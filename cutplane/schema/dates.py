"""Text that spells a date or a clock time."""

import re

_DAY = r"(?:0?[1-9]|[12][0-9]|3[01])"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_YEAR = r"(?:1[6-9]|2[0-2])[0-9]{2}"
_MONTH_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAYS = (
    rf"{_YEAR}[-/.](?:{_MONTH}|{_MONTH_NAME})[-/.]{_DAY}",
    rf"{_YEAR}[-/](?:0[1-9]|1[0-2])",
    rf"{_DAY}[-/.]{_DAY}[-/.]{_YEAR}",
    rf"{_DAY}/{_DAY}/[0-9]{{2}}",
    rf"(?=.{{8}}){_DAY}[-.]{_DAY}[-.][0-9]{{2}}",  # in full, since 1.2.10 is rather a version
    rf"{_DAY}(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH_NAME}[-/, ]*(?:{_YEAR}|[0-9]{{2}})",
    rf"{_MONTH_NAME}[-/ ](?:{_DAY}(?:st|nd|rd|th)?[-/, ]+)?{_YEAR}",
)
DATE = re.compile(rf"(?:[a-z]{{3,9}},? )?(?:{'|'.join(_DAYS)})(?:(?:T|,? +)[0-9]{{1,2}}[:.][0-9]{{2}}.*)?", re.I)
CLOCK_TIME = re.compile(
    r"(?:[01]?[0-9]|2[0-4]):[0-5][0-9](?::[0-6][0-9](?:[.,][0-9]+)?)? ?(?:[ap]\.?m\.?|z|[-+][0-9:]{2,5})?", re.I
)
