"""What a reader must know about a result."""

from typing import Any, Self


class Notice(str):
    """A sentence, with a code and values by which a page or a report can leave it out or word it otherwise."""

    code: str
    values: dict[str, Any]

    def __new__(cls, code: str, sentence: str, /, **values: Any) -> Self:
        notice = super().__new__(cls, sentence)
        notice.code, notice.values = code, values
        return notice

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.code, str(self)


def as_notice(warning: str) -> Notice:
    """A warning that a user wrote, or that was stored without its code, has the code ``other``."""
    return warning if isinstance(warning, Notice) else Notice("other", warning)


def forced_warning(refusal: str | None) -> tuple[Notice, ...]:
    return (Notice("forced", f"Forced, although {refusal}. Do not rely on this result."),) if refusal else ()
