"""The role that each of the gateway's methods needs, and each HTTP route that mirrors it."""

from vandalwatch.runtime.tokens import Role

_READING = (
    "ScoreEdits",
    "ListAlerts",
    "WatchAlerts",
    "GetEdit",
    "GetUser",
    "ListGroups",
    "ListSources",
    "GetJob",
    "ListJobs",
    "ListModels",
)
ROLES = dict.fromkeys(_READING, Role.READ) | {"SubmitReviews": Role.REVIEW}
