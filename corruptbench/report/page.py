"""report.html: one file with no script, whose images are all inside it."""

import base64
import io
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from corruptbench.images import Array
from corruptbench.report import grids, mistakes
from corruptbench.report.cells import Cells
from corruptbench.report.figures.canvas import Drawing
from corruptbench.report.figures.tiles import image_tile, tile_size
from corruptbench.report.results import Results
from corruptbench.report.summary import notes
from corruptbench.report.tables import describe_sample, describe_verdicts

_RIGHT, _WRONG = (40, 130, 210), (230, 95, 20)
_SHADES = 8  # of each colour: sixteen in all, which PNG packs two to a byte
_THUMBNAIL = 64


def report_page(
    results: Results, cells: Cells, drawings: Sequence[Drawing], origin: Mapping[str, Any]
) -> str:
    config = results.config
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        loader=jinja2.FunctionLoader(_template),
    )
    environment.filters.update(data_address=_data_address, heat_map=_heat_map, thumbnail=_thumbnail)
    main = grids.accuracy_grid(config, cells)
    return environment.get_template("page.html.jinja").render(
        config=config,
        cells=cells,
        main=main,
        accuracy_text=grids.accuracy_text,
        verdict_text=grids.verdict_text,
        sample=describe_sample(results),
        verdicts=describe_verdicts(config, cells),
        comparison=grids.describe_comparison(config, cells),
        notes=notes(results, cells),
        measures=grids.measure_grids(config, cells),
        severity=drawings[0],
        gallery=drawings[1:],
        classes=results.data.test.classes.tolist(),
        most_classes=mistakes.MOST_CLASSES,
        confusions={name: mistakes.confusion(results, *name) for name in results.predictions},
        illustrated=[row.label for row in results.illustrated_rows()],
        worst=mistakes.worst_mistakes(results),
        origin=origin,
        resolved=json.dumps(origin["config"], indent=2, ensure_ascii=False),
    )


def _template(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


def _data_address(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def _encoded(image: Image.Image, **options: Any) -> str:
    stream = io.BytesIO()
    image.save(stream, "png", **options)
    return _data_address(stream.getvalue())


def _heat_map(shares: Array) -> str:
    """A pixel an entry. Opacity follows the square root, so that rare mistakes still show."""
    shade = np.ceil(np.sqrt(shares) * (_SHADES - 1)) + _SHADES * np.eye(len(shares))
    image = Image.fromarray(shade.astype(np.uint8))
    image.putpalette(_WRONG * _SHADES + _RIGHT * _SHADES)
    opacity = np.linspace(0, 255, _SHADES).astype(np.uint8).tobytes()
    return _encoded(image, bits=4, transparency=opacity * 2)


def _thumbnail(image: Array) -> str:
    """The browser enlarges a small image, so only curves and large images are resized here."""
    as_it_is = 1 not in image.shape and max(image.shape) <= _THUMBNAIL
    size = (image.shape[0], image.shape[1]) if as_it_is else tile_size(image.shape, _THUMBNAIL)
    tile = Image.fromarray(image_tile(image, size))
    return _encoded(tile if np.isnan(image).any() else tile.convert("L"))
