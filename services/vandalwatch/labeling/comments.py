"""The part of an edit's comment that its author typed."""

import re

# The section's heading, as MediaWiki stores it and as it shows it.
_SECTION = re.compile(r"/\*[^*]*\*/|^→\u200e?[^:]*:?")
_COMMENT_CHARS = 500  # The most that MediaWiki lets an editor type.


def typed_comment(comment: str | None) -> str:
    return _SECTION.sub("", (comment or "")[:_COMMENT_CHARS]).strip()
