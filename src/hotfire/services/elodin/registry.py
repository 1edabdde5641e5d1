"""The tables that exist, and the names of their components. All connections share them."""

from hotfire.journal.published import Component
from hotfire.telemetry.diablo_map import DiabloMap
from hotfire.wire.elodin import diablo
from hotfire.wire.elodin.frames import label
from hotfire.wire.elodin.ids import component_id
from hotfire.wire.elodin.messages import Metadata
from hotfire.wire.elodin.vtable import Field, VTable, encode_vtable

MAX_TABLES, MAX_COMPONENTS = 8192, 32768  # that publishers register: the whole Diablo map fits
MAX_NAME_BYTES, MAX_WORD_BYTES = 100, 24  # of a component's name; of its unit or an element's name

_NAVIGATION_UNITS = {"position": "m", "velocity": "m/s", "acceleration": "m/s²"}


class RefusedError(Exception):
    """The sender's fault. The text is its error reply."""


class Registry:
    def __init__(self, stand: DiabloMap) -> None:
        self._own = stand.tables
        self._own_components: dict[int, str] = {}  # filled when first needed, to start quickly
        self._tables: dict[bytes, VTable] = {}
        self._types: dict[int, tuple[str, tuple[int, ...]]] = {}
        self._metadata: dict[int, Metadata] = {}
        self._payloads: dict[bytes, bytes] = {}
        for table in (diablo.NAVIGATION, *diablo.CONTROLLER, *diablo.ENGINE_ACTUATORS):
            if table.id not in self._own:
                self._tables[table.id] = table.vtable
                for (field, _, _), name in zip(table.specs, table.names, strict=True):
                    unit = _NAVIGATION_UNITS.get(field.partition("_")[0], "")
                    self._metadata[component_id(name)] = Metadata(component_id(name), name, {"unit": unit})

    def is_fixed(self, id_: bytes) -> bool:
        """Diablo programs register such tables as they start. That is no fault, and changes nothing."""
        return id_ in self._own or id_ == diablo.CALIBRATION.id

    def is_stands(self, component: int) -> str | None:
        """Its name, if it belongs to a table that no publisher can change."""
        if not self._own_components:
            tables = (diablo.CALIBRATION, *self._own.values())
            self._own_components = {component_id(name): name for table in tables for name in table.names}
        return self._own_components.get(component)

    def declaration(self, id_: bytes) -> bytes:
        """The payload of its VTableMsg, which is kept since clients ask again and again."""
        if id_ not in self._payloads:
            if self.is_fixed(id_):
                self._payloads[id_] = encode_vtable(self._own.get(id_, diablo.CALIBRATION).vtable)
            elif id_ in self._tables:
                self._payloads[id_] = encode_vtable(self._tables[id_])
            else:
                raise RefusedError("invalid msg id")
        return self._payloads[id_]

    def published(self, id_: bytes) -> VTable:
        if id_ in self._own:
            raise RefusedError(f"table {label(id_)} is the stand's own, {self._own[id_].entity}")
        if id_ not in self._tables:
            raise RefusedError(f"impeller vtable not found for packet ID [{id_[0]}, {id_[1]}]")
        return self._tables[id_]

    def register(self, table: VTable, payload: bytes) -> bool:
        """Returns whether it takes the place of another layout."""
        types = {field.component: (field.kind, field.shape) for field in table.fields}
        for component, type_ in types.items():
            if name := self.is_stands(component):
                raise RefusedError(f"the component {name} is the stand's own")
            if self._types.get(component, type_) != type_:
                raise RefusedError("schema mismatch")
        if table.id not in self._tables and len(self._tables) >= MAX_TABLES:
            raise RefusedError(f"there are {MAX_TABLES} tables, which is the most")
        if len(self._types) + sum(each not in self._types for each in types) > MAX_COMPONENTS:
            raise RefusedError(f"there would be over {MAX_COMPONENTS} components")
        old = self._tables.get(table.id, table)
        self._types |= types
        self._tables[table.id], self._payloads[table.id] = table, payload
        return old != table

    def name(self, metadata: Metadata) -> bool:
        """Returns whether that is news."""
        component, name, pairs = metadata
        kept = {key: pairs[key] for key in ("unit", "element_names") if pairs.get(key)}
        if not (name.strip() and _is_text(name, MAX_NAME_BYTES)):
            raise RefusedError(f"a name must be 1 to {MAX_NAME_BYTES} bytes of printable text")
        words = [kept.get("unit", ""), *kept.get("element_names", "").split(",")]
        if not all(_is_text(word, MAX_WORD_BYTES) for word in words):
            raise RefusedError(f"a unit or an element's name must be printable, in {MAX_WORD_BYTES} bytes")
        if component not in self._metadata and len(self._metadata) >= MAX_COMPONENTS:
            raise RefusedError(f"{MAX_COMPONENTS} components have names, which is the most")
        old, self._metadata[component] = self._metadata.get(component), Metadata(component, name, kept)
        return old != self._metadata[component]

    def component(self, field: Field) -> Component:
        _, name, pairs = self._metadata.get(field.component) or Metadata(0, "", {})
        words = [word.strip() for word in pairs.get("element_names", "").split(",")]
        if len(words) != field.elements or len(set(words) - {""}) != field.elements:
            words = list(map(str, range(field.elements)))
        elements = tuple(f".{word}" for word in words) if field.shape else ("",)
        return Component(field.component, field.kind, elements, name, pairs.get("unit", ""))


def _is_text(text: str, most_bytes: int) -> bool:
    return text.isprintable() and len(text.encode()) <= most_bytes
