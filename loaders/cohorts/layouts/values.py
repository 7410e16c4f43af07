"""The numbers of a matrix in a text file, read at the same speed however wide it is.

Arrow's CSV reader pays for every column of every block, which dominates with thousands of
patients. So a block is seen as one long array of cells, which is converted in one call.
"""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...errors import InputError
from ...memory import check_memory
from ...text.numbers import has_decimal_point, is_missing, pc, to_numbers
from ...text.tables import Block, Table
from .columns import row_names

Rows = tuple[list[Any], NDArray[np.float64]]
Naming = Callable[[list[list[str]]], list[Any]]

_BLOCK_CHARACTERS = 1 << 19
_QUOTED = re.compile(r'^"\s*([^"]*?)\s*"$')


def read_values(
    table: Table, name_positions: list[int], positions: list[int], naming: Naming = row_names
) -> Rows:
    """The rows' names, which `naming` makes of their cells, and their values as rows x columns."""
    if not table.top:
        raise InputError(f"{table.path} has a header but no rows.")
    # The longest row gives the lowest estimate, so nothing is refused that would have fitted.
    longest = max(sum(map(len, row.cells)) + len(row.cells) for row in table.top)
    fewest = (len(table.text) if table.text else _text_size(table.path)) // longest
    check_memory(table.path, fewest * len(positions))

    top = [row.cells[position] for position in positions[:200] for row in table.top]
    point = has_decimal_point(top, partial(_place, table, positions, [r.line for r in table.top]))
    convert = partial(_read_block, table, name_positions, positions, point)
    # Rows that are never written take no memory.
    names, values, checked = [], np.empty((2 * fewest, len(positions))), fewest
    for block_names, block_values in _in_threads(convert, table.blocks(_BLOCK_CHARACTERS)):
        start = len(names)
        names += naming(block_names)
        if len(names) > 1.2 * checked:
            checked = len(names)
            check_memory(table.path, checked * len(positions), held=start * len(positions))
        if len(names) > len(values):
            earlier, values = values, np.empty((2 * len(names), len(positions)))
            values[:start] = earlier[:start]
            del earlier
        values[start : len(names)] = block_values
    if not names:
        raise InputError(f"{table.path} has a header but no rows.")
    return names, values[: len(names)]


def read_named_rows(
    table: Table, name_positions: list[int], alias: int | None, positions: list[int]
) -> tuple[list[str], dict[str, str], NDArray[np.float64]]:
    """As `read_values`, with the second name that the column `alias` gives each row."""
    if alias is None:
        names, values = read_values(table, name_positions, positions)
        return names, {}, values

    def with_alias(cells: list[list[str]]) -> list[tuple[str, str]]:
        return list(zip(row_names(cells[1:]), row_names(cells[:1]), strict=True))

    pairs, values = read_values(table, [alias, *name_positions], positions, with_alias)
    return [name for name, _ in pairs], {name: other for name, other in pairs if other}, values


def _read_block(
    table: Table, name_positions: list[int], positions: list[int], point: bool, block: Block
) -> Rows:
    if (rows := _read_plain(table, name_positions, positions, point, block)) is not None:
        return rows
    lines, cells = table.parse(block, [*name_positions, *positions], strict=True)
    labels, columns = cells.columns[: len(name_positions)], cells.columns[len(name_positions) :]
    text = pa.concat_arrays([column.combine_chunks() for column in columns])
    values = _cast(text, point)
    if values is None:
        values = to_numbers(text, partial(_place, table, positions, lines.tolist()))
    names = [column.to_pylist() for column in labels]
    return names, values.reshape(len(positions), len(lines)).T


def _read_plain(
    table: Table, name_positions: list[int], positions: list[int], point: bool, block: Block
) -> Rows | None:
    """A block in which each line is a full row of bare numbers; None for any other."""
    data = block.data if block.data.endswith(b"\n") else block.data + b"\n"
    if (bounds := _cell_bounds(data, table.separator, len(table.columns))) is None:
        return None
    names = []
    for position in name_positions:
        cells = (data[start:end].decode().strip() for start, end in bounds[:, position].tolist())
        names.append([_QUOTED.sub(r"\1", cell) if cell[:1] == '"' else cell for cell in cells])
    quoted = any(name[:1] == '"' for column in names for name in column)
    if quoted or not table.are_rows(pa.array(names[-1]), name_positions[-1]):
        return None
    # Arrow takes the text where it lies: the separators and the other columns are its nulls.
    wanted = np.zeros(bounds.shape[1:], bool)
    wanted[positions, 0] = True
    validity = np.packbits(np.tile(wanted.ravel(), len(bounds)), bitorder="little")
    buffers = [pa.py_buffer(part) for part in (validity, bounds, data)]
    text = pa.Array.from_buffers(pa.string(), bounds.size - 1, buffers)
    if (values := _cast(text, point)) is None:
        return None
    return names, values[::2].reshape(len(bounds), -1).take(positions, axis=1)


def _cell_bounds(data: bytes, separator: str, width: int) -> NDArray[np.int32] | None:
    """Rows x columns x where a cell starts and ends; None unless every line has `width` cells."""
    codes = np.frombuffer(data, np.uint8)
    breaks = codes == ord("\n")
    ends = np.flatnonzero(breaks | (codes == ord(separator)))
    if len(ends) != width * np.count_nonzero(breaks) or not breaks[ends[width - 1 :: width]].all():
        return None
    bounds = np.zeros((len(ends), 2), np.int32)
    bounds[:, 1] = ends
    np.add(bounds[:-1, 1], 1, out=bounds[1:, 0])
    return bounds.reshape(-1, width, 2)


def _cast(text: Any, point: bool) -> NDArray[np.float64] | None:
    """The cells as numbers, or None if any needs a closer look. A null's number is arbitrary."""
    if not point:
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        text = pc.replace_substring(text, ",", ".")
    try:
        numbers = text.cast(pa.float64())
    except pa.ArrowInvalid:
        try:
            numbers = pc.if_else(is_missing(text), "nan", text).cast(pa.float64())
        except pa.ArrowInvalid:
            return None
    return np.frombuffer(numbers.buffers()[1], np.float64, len(numbers))


def _in_threads(convert: Callable[[Block], Rows], blocks: Iterator[Block]) -> Iterator[Rows]:
    """`map` with a few blocks in flight, so that converting goes on while the file is unpacked."""
    threads = min(pa.cpu_count(), 4)
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[Rows]] = deque()
        for block in blocks:
            waiting.append(pool.submit(convert, block))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _place(table: Table, positions: list[int], lines: Sequence[int], index: int) -> str:
    column, row = divmod(index, len(lines))
    return f"{table.path}, line {lines[row]}, column {table.columns[positions[column]]}"


def _text_size(path: Path) -> int:
    """At least the size of a file's text: digits shrink to under half when compressed."""
    packed = path.suffix.lower() in (".gz", ".bz2", ".xz", ".tgz")
    return path.stat().st_size * (2 if packed else 1)
