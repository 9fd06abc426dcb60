"""Results as HTML: in a notebook, and as a page of their own."""

import base64
import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.runtime import version
from .._io.writing import written_whole

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_NOTEBOOK_ROWS = 30
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; background: white; margin: 0 auto;
  max-width: 58rem; padding: 1.5rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; line-height: 1.25 }
h2 { font-size: 1.15rem; margin-top: 2rem; border-bottom: 1px solid #d5dae1 }
@media screen { .rows { overflow: auto; max-height: 80vh } }
table { border-collapse: collapse; border: 0; font-variant-numeric: tabular-nums }
th, td { border: 0; border-bottom: 1px solid #e4e8ed; padding: .2rem .8rem; text-align: right;
  white-space: nowrap }
th { position: sticky; top: 0; background: white; white-space: normal; overflow-wrap: normal;
  vertical-align: bottom }
@media (max-width: 32rem) { body { padding: .8rem }
  th, td { padding: .2rem .3rem; font-size: .8rem } }
th:first-child, td:first-child { text-align: left }
figure { margin: 1rem 0 }
figcaption { color: #4a5565; font-size: .9rem }
img { max-width: 100% }
pre { background: #f3f5f8; padding: .8rem; white-space: pre-wrap }
"""


@dataclass(frozen=True)
class Content:
    """What a result says, as plain text."""

    headline: str
    lead: Sequence[str]
    table: pd.DataFrame
    #: Paragraphs by heading.
    sections: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: Likewise, at the end of a page, and not in a notebook.
    appendix: Mapping[str, Sequence[str]] = field(default_factory=dict)


class Result(ABC):
    """A result that shows as HTML in a notebook, and can write a page."""

    #: The call that repeats the run, where it is known.
    _call = ""

    @abstractmethod
    def _content(self) -> Content: ...

    @abstractmethod
    def _figures(self) -> Iterable[tuple[str, str, Figure]]:
        """Yields each figure with its heading and its caption."""

    def _repr_html_(self) -> str:
        content = self._content()
        parts = [f"<p><b>{escape(content.headline)}</b></p>", *_paragraphs(content.lead)]
        parts.append(_table(content.table.head(_NOTEBOOK_ROWS)))
        if (more := len(content.table) - _NOTEBOOK_ROWS) > 0:
            parts.append(f"<p>... and {more:,} more: see <code>.to_frame()</code></p>")
        for heading, texts in content.sections.items():
            if texts:
                parts.append(f"<p><b>{heading}:</b> {escape(' '.join(texts))}</p>")
        # These classes keep a name with dollar signs from being typeset.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def report(self, path: str | PathLike[str], *, repeat: str | None = None) -> None:
        """Writes a self-contained HTML page with the result and its figures, whole or not at all.

        `repeat` is the command to show as repeating the run. It needs the extra `plot`. `path` is
        the file to write.
        """
        content = self._content()
        sections = {heading: _paragraphs(texts) for heading, texts in content.sections.items()}
        for heading, caption, figure in self._figures():
            sections.setdefault(heading, []).append(_figure(figure, caption))
        sections |= {heading: _paragraphs(texts) for heading, texts in content.appendix.items()}
        made = f"<p>Made by knockwise {version()}.</p>"
        if repeat := repeat or self._call:
            sections["To repeat this run"] = [f"<pre>{escape(repeat)}</pre>"]
        title = escape(content.headline)
        lines = [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title>\n<style>{_STYLE}</style>\n<h1>{title}</h1>",
            *_paragraphs(content.lead),
            _table(content.table),
            *(f"<h2>{name}</h2>{''.join(parts)}" for name, parts in sections.items() if parts),
            f"{made}\n</html>\n",
        ]
        with written_whole(Path(path)) as partial:
            partial.write_text("\n".join(lines), "utf-8", errors="replace")


def call_text(name: str, options: Mapping[str, Any], function: Callable[..., Any]) -> str:
    """A call with the options that aren't defaults. Data and functions appear by name."""

    def shown(key: str, value: Any) -> str:
        value = value.item() if isinstance(value, np.generic) else value
        if hasattr(value, "shape") or (callable(value) and hasattr(value, "__name__")):
            return str(getattr(value, "__name__", key)).replace("<lambda>", key)
        ours = "kw." if type(value).__module__.startswith("knockwise.") else ""
        return ours + repr(value) if len(repr(value)) < 200 else key

    defaults = getattr(function, "__kwdefaults__", {})
    pairs = ((key, shown(key, value)) for key, value in options.items())
    changed = [f"{key}={text}" for key, text in pairs if text != repr(defaults.get(key))]
    return name.format(", ".join(changed)).replace(", )", ")")


def _paragraphs(texts: Sequence[str]) -> list[str]:
    return [f"<p>{escape(text)}</p>" for text in texts]


def _table(frame: pd.DataFrame) -> str:
    if frame.empty:
        return ""
    table = frame.to_html(index=False, na_rep="", float_format="{:.4g}".format, justify="right")
    return f'<div class="rows">{table}</div>'


def _figure(figure: Figure, caption: str) -> str:
    image, text = io.BytesIO(), escape(caption)
    figure.savefig(image, format="png", dpi=160)
    source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
    tag = f'<img alt="{text}" width="{figure.get_figwidth() * 100:.0f}" src="{source}">'
    return f"<figure>{tag}<figcaption>{text}</figcaption></figure>"
