"""Takes one description apart: what the object is called, where it lies, and beside what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from parsimonious.nodes import Node

from deixis.samples import Perspective
from deixis_heads.expressions import vocabulary as known
from deixis_heads.expressions.grammar import find, first, text_of, word_after, words_in
from deixis_heads.expressions.names import is_ing_verb
from deixis_heads.expressions.vocabulary import Axis, Relation
from deixis_heads.expressions.words import is_english, is_plural, lemmas

Side = tuple[Axis, int]
SEEN_FROM_THE_VIEWER: dict[Relation, Side] = {
    "left": ("x", -1),
    "right": ("x", 1),
    "near": ("nearness", 1),
    "front": ("nearness", 1),
    "far": ("nearness", -1),
    "behind": ("nearness", -1),
}
""" "The cup closest to me" has no landmark, but a side."""


@dataclass(frozen=True)
class Expression:
    description: str = ""
    """The words for what is wanted, in lower case, without an opening such as "please give me"."""
    subject: str = ""
    """What the object is called, without words of place. Empty for "that one on the left"."""
    colours: tuple[str, ...] = ()
    """Those of `COLOURS` that the object is said to have."""
    sides: Mapping[Axis, int] = field(default_factory=dict)
    """Which end of each axis it lies towards: +1 is right, down, near, large or central."""
    ordinal: int = 1
    """Its place counted from that end: 2 for "the second from the left"."""
    relation: Relation | None = None
    """How it lies to the landmark. `with` is any contact: in, on, holding, wearing."""
    landmark: str = ""
    second_landmark: str = ""
    """With "between", what is on its other side. The relation is then `near`."""
    is_part: bool = False
    """Whether it is a part of the landmark, as in "the handle of the mug"."""
    beside_that: Relation | None = None
    """How it lies to an object that has no name, as in "the thing next to it"."""
    deictic: bool = False
    """Whether a word such as "that" or "there" goes with a gesture."""
    perspective: Perspective | None = None
    """Whose left and right these are, if the words say."""
    from_speaker: bool = False
    """Whether its nearness is measured from the speaker, as in "the cup closest to me"."""
    excluded: tuple["Expression", ...] = ()
    """What it is said not to be. At most one of them has a subject or a landmark."""
    unclear: tuple[str, ...] = ()
    """The words that pick it out in a way that no rule follows."""
    refers: bool = True
    """False for talk about no object, such as "okay, I'm ready"."""

    @property
    def noun(self) -> str:
        return self.subject.rpartition(" ")[2]

    @property
    def kind(self) -> str:
        """The subject without its colours. Empty for "the red one"."""
        words = self.subject.split()
        return " ".join(each for each in words if known.COLOUR_WORDS.get(each) not in self.colours)

    @property
    def names_a_person(self) -> bool:
        return not known.BODY.isdisjoint(self.subject.split())

    @property
    def is_plural(self) -> bool:
        several = " of " in self.subject or (self.noun.endswith("s") and self.noun[-2:] != "ss")
        return several or self.description.startswith(("these", "those"))

    @property
    def is_placed(self) -> bool:
        return bool(self.sides or self.landmark)


def read_phrase(head: Node | None, modifiers: Sequence[Node], description: str) -> Expression:
    """From a `phrase` and the `modifier` nodes that follow it, none of which is an exclusion."""
    reader = _Reader()
    if head:
        reader.read_head(head)
    for each in modifiers:
        reader.read_modifier(each)
    return reader.expression(description)


def name_of(phrase: Node | None) -> str:
    """Its words without those of place. A participle goes too, as in "the standing man"."""
    nodes = find(phrase, "COMPOUND", "AMOUNT", "NAME_WORD", "owner", "LAST_WORD") if phrase else ()
    words = [text_of(each) for each in nodes]
    kept = [each for each in words if not is_ing_verb(each)]
    if not kept and phrase and first(phrase, "ARTICLE"):
        kept = words
    return " ".join(kept).replace(" 's", "'s").removesuffix(" of")


@dataclass
class _Reader:
    """Gathers what the words say, from left to right."""

    said: Expression = field(default_factory=Expression)
    is_headless: bool = True
    """False if there is a word such as "one" to stand for the object."""
    sides: list[Side] = field(default_factory=list)
    attached: list[str] = field(default_factory=list)
    unclear: list[str] = field(default_factory=list)

    def read_head(self, head: Node) -> None:
        self.is_headless = not first(head, "PLACEHOLDER", "DEMONSTRATIVE", "PRONOUN", "quantity")
        self._set(deictic=bool(first(head, "DEMONSTRATIVE")))
        is_a_back = text_of(head).endswith("back") and word_after(head) in ("of", "to")
        if not is_a_back:  # "the back of the chair" may lie anywhere
            self._read_places(head)
        name = name_of(head)
        owner, _, owned = name.rpartition("'s ")
        if _has_parts(owner):
            self._set(is_part=True)
            self.attached.append(owner)
            name = owned
        self._add_to_subject(name, is_adjective=bool(first(head, "PLACEHOLDER")))
        self.unclear += [word for word in name.split()[:-1] if _is_unclear(word)]
        if name and not name.isascii() and not is_english(self.said.noun):
            self.unclear.append(self.said.noun)

    def read_modifier(self, modifier: Node) -> None:
        phrases = list(find(modifier, "phrase")) or [modifier]
        names = [name for name in map(name_of, phrases) if name]
        if first(modifier, "gesture", "right_there"):
            self._set(deictic=True)
        elif first(modifier, "unsupported", "subject_clause", "PAST"):
            self.unclear.append(text_of(modifier))
        elif self.said.landmark:  # it may be about the object or about its landmark
            is_surface = len(names) == 1 and names[0] in known.SURFACES
            if first(modifier, "SIDE", "relation", "between") or (names and not is_surface):
                self.unclear.append(text_of(modifier))
        elif first(modifier, "between"):
            self._read_between(names)
        elif first(modifier, "relation"):
            self._read_relation(modifier, names)
        else:
            self._read_places(modifier)
            self._read_attachment(modifier, names)

    def _read_places(self, node: Node) -> None:
        self.sides += [known.SIDES[text_of(each)] for each in find(node, "SIDE")]
        self.unclear += map(text_of, find(node, "UNSUPPORTED"))
        if ordinal := first(node, "ORDINAL"):
            self._set(ordinal=known.ORDINALS[text_of(ordinal)])
        if text_of(first(node, "VIEWER")) == "me" and "nearness" in dict(self.sides):
            self._set(from_speaker=True)

    def _read_between(self, names: Sequence[str]) -> None:
        if names:
            self._set(relation="near", landmark=names[0], second_landmark=names[-1])
        else:
            self.sides.append(("centrality", 1))

    def _read_relation(self, modifier: Node, names: Sequence[str]) -> None:
        relation = relation_of(modifier)
        target = first(modifier, "phrase")
        if target is None:
            if relation in SEEN_FROM_THE_VIEWER:
                self.sides.append(SEEN_FROM_THE_VIEWER[relation])
            is_me = text_of(first(modifier, "VIEWER")) == "me"
            self._set(from_speaker=is_me and relation in ("near", "far"))
            return
        axes = {known.SIDES[text_of(each)][0] for each in find(target, "SIDE")} - {"size"}
        if names:
            self._set(relation=relation, landmark=names[0])
            compares = text_of(first(target, "UNSUPPORTED")) not in ("", "other")
            if axes or compares or first(target, "ORDINAL"):
                self.unclear.append(text_of(target))
        elif axes and not first(target, "PLACEHOLDER"):  # "near the top", "left of centre"
            self._read_places(target)
            if relation in ("left", "right"):
                self.sides.append(SEEN_FROM_THE_VIEWER[relation])
        elif not self.attached:  # in "a box with a cup behind it", "it" is the box
            self.unclear.append(text_of(modifier))
            if not axes and first(target, "PRONOUN", "DEMONSTRATIVE"):
                self._set(beside_that=relation)

    def _read_attachment(self, modifier: Node, names: Sequence[str]) -> None:
        name = text_of(first(modifier, "COLOUR")) or " ".join(names)
        is_colour = bool(name) and set(name.split()) <= known.COLOUR_WORDS.keys()
        if first(modifier, "apposition") or (is_colour and first(modifier, "said_to_be")):
            self._add_to_subject(name, is_adjective=True)
        elif name:
            is_of = text_of(modifier).startswith("of ") and not self.attached
            is_of &= self.said.noun not in known.NO_PARTS
            if is_of and first(modifier, "determiner") and _has_parts(name):
                self._set(is_part=bool(self.said.subject))
                if not self.said.subject and self.sides:  # "the top of the box"
                    self.unclear.append(text_of(modifier))
            self.attached.append(name)

    def _add_to_subject(self, name: str, is_adjective: bool) -> None:
        """Last in a name, "orange" is the fruit."""
        words = name.split()
        adjectives = words if is_adjective or words[-1:] != ["orange"] else words[:-1]
        found = {*self.said.colours, *map(known.COLOUR_WORDS.get, adjectives)}
        colours = tuple(each for each in known.COLOURS if each in found)
        self._set(subject=f"{name} {self.said.subject}".strip(), colours=colours)

    def _set(self, **fields: object) -> None:
        self.said = replace(self.said, **fields)  # type: ignore[arg-type]

    def expression(self, description: str) -> Expression:
        if self.attached and not self.said.subject:  # "the one on the table" is no table
            words = set(self.attached[0].split())
            if self.is_headless or words & known.BODY or words <= known.COLOUR_WORDS.keys():
                self._add_to_subject(self.attached.pop(0), is_adjective=False)
        if self.attached and not self.said.landmark:
            self._set(relation="with", landmark=" ".join(self.attached))
        elif self.said.is_part:  # the relation's landmark has taken the place of the whole
            self.unclear.append(self.attached[0])
        return replace(
            self.said,
            description=description,
            is_part=self.said.is_part and self.said.relation == "with",
            sides={axis: sign for axis, sign in self.sides if (axis, -sign) not in self.sides},
            unclear=tuple(dict.fromkeys(self.unclear)),
        )


def relation_of(modifier: Node) -> Relation:
    if side_of := first(modifier, "side_of"):
        return "left" if words_in(next(find(side_of, "LATERAL")))[0].type == "left" else "right"
    return known.RELATIONS[text_of(first(modifier, "RELATION"))]


def _has_parts(name: str) -> bool:
    """Whether it names one thing, unlike "the man", "Anna" or "the cups"."""
    noun = name.rpartition(" ")[2]
    is_thing = "NOUN" in lemmas(noun) and noun not in known.BODY and noun not in known.OWNERS
    return is_thing and not is_plural(noun)


def _is_unclear(word: str) -> bool:
    """A word that is no English, or one that compares, such as "cheapest"."""
    compares = word.endswith(("er", "est")) and word not in lemmas(word).get("ADJ", (word,))
    return compares or not is_english(word.removesuffix("'s"))
