"""The report: one HTML file that works offline."""

from grnjax.views.report.page import write_report as write_report
