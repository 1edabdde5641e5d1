"""The refusals that many routes share, for the OpenAPI document."""

from typing import Any

Statuses = dict[int | str, dict[str, Any]]

_DETAIL = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
# A report's refusal is plain text, since it is shown in a frame.
_CONTENT = {"application/json": {"schema": _DETAIL}, "text/plain": {}}


def explained(meanings: dict[int, str]) -> Statuses:
    return {status: {"content": _CONTENT, "description": meaning} for status, meaning in meanings.items()}


OF_ANY_ROUTE = explained(
    {
        400: "The host name is not this server's, or the request cannot be used as it is",
        401: "No identity",
        403: "Not allowed to a viewer, to another origin, or on an archive",
        413: "The body is over this route's limit",
    }
)
NOT_FOUND = explained({404: "There is no such thing"})
OF_A_WORKER = NOT_FOUND | explained(
    {
        409: "Refused, and nothing has changed",
        429: "Too much is being worked on; try again",
        502: "The archive does not answer",
        504: "It took too long, and was stopped",
    }
)
