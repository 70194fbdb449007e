"""A schema that others extend stands for any of them, except where one of them extends it."""

from collections.abc import Iterator, Mapping
from typing import Any

from recado.errors import ConfigError
from recado.sources.openapi.spec import SCHEMAS, Spec

CHOICES = ("oneOf", "anyOf")
TAG = "x-recado-tag"  # On an alternative: the property and the value that select it.


class Subtypes:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._extending: dict[int, Any] = {}  # By identity, the `allOf` parts of subtypes.
        self._resolved: dict[int, tuple[Any, Any]] = {}

    def resolve(self, written: Any) -> Any:
        """As `Spec.resolve`, with a discriminator's subtypes as alternatives."""
        node = self._spec.resolve(written)
        if not isinstance(node, Mapping) or not node.keys() & {"discriminator", *CHOICES}:
            return node
        if self.is_extended(written):
            return {k: v for k, v in node.items() if k not in ("discriminator", *CHOICES)}
        if not isinstance(node.get("discriminator"), Mapping):
            return node
        if id(written) not in self._resolved:
            self._resolved[id(written)] = written, self._with_subtypes(written, node)
        return self._resolved[id(written)][1]

    def is_extended(self, written: Any) -> bool:
        """Whether this is a subtype's reference to its base, which would lead back to it."""
        if not isinstance(written, Mapping) or "$ref" not in written:
            return False
        base = self._spec.resolve(written)
        if not isinstance(base, Mapping) or not base.keys() & {"discriminator", *CHOICES}:
            return False
        arms = [arm.get("$ref") for word in CHOICES for arm in base.get(word) or ()]
        heirs = self._spec.heirs.get(written["$ref"], ())
        named = any(part is written and (not arms or heir in arms) for heir, part in heirs)
        return named or id(written) in self._extending

    def _with_subtypes(self, written: Mapping[str, Any], node: Mapping[str, Any]) -> Any:
        reference, rule = written.get("$ref", ""), node["discriminator"]
        mapping = (rule.get("mapping") or {}).items()
        values = {self._spec.beside(reference, target): value for value, target in mapping}
        word = next(filter(node.get, CHOICES), "anyOf")
        arms = node.get(word)
        if not arms:
            values = {it: it.removeprefix(SCHEMAS) for it in self._heirs(reference)} | values
            values = {it: values[it] for it in values if it != reference and self._exists(it)}
            if not values:
                return node
            arms = [*({"$ref": each} for each in values), {}]  # The base is valid by itself too.
        tagged = []
        for arm in arms:
            for part in self._spec.resolve(arm).get("allOf") or ():
                if reference and part.get("$ref") == reference:
                    self._extending[id(part)] = part
            if (value := values.get(arm.get("$ref"))) is not None:
                name = rule["propertyName"]
                arm = {**arm, TAG: {name: value}, "description": f'With {name} "{value}".'}
            tagged.append(arm)
        return {**node, word: tagged}

    def _exists(self, reference: str) -> bool:
        """A mapping is often left behind when its file is bundled, and the base still works."""
        try:
            self._spec.resolve({"$ref": reference})
        except ConfigError:
            return False
        return True

    def _heirs(self, reference: str, depth: int = 8) -> Iterator[str]:
        for heir, _ in self._spec.heirs.get(reference, ()) if depth else ():
            yield heir
            yield from self._heirs(heir, depth - 1)
