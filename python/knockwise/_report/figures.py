"""Figures, which need the optional matplotlib."""

from pathlib import Path
from typing import TYPE_CHECKING

from .._base.arguments import choice
from .._io.writing import written_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure


#: Okabe and Ito's, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")


def plain(text: object, most: int = 60) -> str:
    """A user's text as a label, which is then never read as mathematics."""
    # A legend leaves out a label that starts with an underscore.
    from matplotlib.font_manager import FontProperties, findfont, get_font

    label = (" " if str(text).startswith("_") else "") + " ".join(str(text)[: 2 * most].split())
    # A letter that the font lacks would be an empty box.
    font = get_font(findfont(FontProperties()))
    label = "".join(x if font.get_char_index(ord(x)) else ascii(x)[1:-1] for x in label)
    return (label if len(label) <= most else label[: most - 1] + "…").replace("$", r"\$")


def new_figure(width: float, height: float) -> Figure:
    """Returns a figure of this size in inches. It needs no window, and so no display."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise ImportError("plots need matplotlib: pip install 'knockwise[plot]'") from None
    return Figure((width, height), dpi=120, layout="constrained")


def check_figure(path: Path) -> None:
    """Fails before any work is done, if no figure can be written there."""
    new_figure(1, 1)
    choice("a figure's suffix", path.suffix.lower(), (".png", ".pdf", ".svg"))


def write_figure(figure: Figure, path: Path) -> None:
    with written_whole(path) as partial:
        figure.savefig(partial, format=path.suffix[1:].lower())
