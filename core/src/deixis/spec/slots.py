"""A place in the spec where a component goes: its name, or `{use: name, ...options}`."""

from dataclasses import dataclass, replace
from typing import Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, ValidationError, ValidationInfo
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, InitErrorDetails, PydanticCustomError, core_schema

from deixis.kit.errors import InputError
from deixis.plugins.options import Options
from deixis.plugins.part import Part


@dataclass(frozen=True)
class Slot:
    """Annotates a `Part` field. A mapping with no `use` gives options to `default`."""

    kind: str
    default: str | None = None
    common: type[Options] = Options
    """Options that every component takes here, and that Deixis itself acts on."""
    hint: str = ""
    """Ends the message about a name that doesn't exist."""

    def __get_pydantic_core_schema__(self, _: Any, __: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(
            self._fill,
            serialization=core_schema.plain_serializer_function_ser_schema(Part.as_written),
        )

    def __get_pydantic_json_schema__(
        self, _: CoreSchema, __: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        # What may stand here depends on the installed plugins; `deixis.spec.schema` fills it in.
        common = self.common.model_json_schema().get("properties", {})
        return {"slot": {"kind": self.kind, "default": self.default, "common": common}}

    def _fill(self, written: Any, info: ValidationInfo) -> Part:
        assert info.context is not None
        options = dict(written) if isinstance(written, dict) else {"use": written}
        name = options.pop("use", self.default)
        if not isinstance(name, str):
            raise ValueError(f"expected the name of a {self.kind}, or a mapping with `use: NAME`")
        try:
            registry = info.context["registry"]
            own = registry.find(self.kind, name).component.options.model_fields
            common = {
                k: options.pop(k) for k in (self.common.model_fields.keys() - own) & {*options}
            }
            part: Part = registry.part(self.kind, name, options, info.context["folder"])
        except InputError as error:
            message = f"{error} {self.hint}".strip()
            problem = InitErrorDetails(
                type=PydanticCustomError("component", "{message}", {"message": message}),
                loc=("use",) if isinstance(written, dict) else (),
                input=name,
            )
            raise ValidationError.from_exception_data(self.kind, [problem]) from None
        return replace(part, common=self.common(**common).model_dump(exclude_defaults=True))
