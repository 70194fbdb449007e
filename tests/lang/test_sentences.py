import random

from recado.lang.sentences import Sentences, split


def test_text_is_cut_into_the_same_sentences_however_it_arrives():
    chance = random.Random(7)
    words = ["Dr.", "Ok.", "3.50", "no", '"Yes!"', "\n", "¿qué?", "**done.**", "…", " ", "a" * 247]
    for _ in range(500):
        text = " ".join(chance.choices([*words, "p. m."], k=chance.randint(0, 30)))
        cuts = sorted(chance.choices(range(len(text) + 1), k=chance.randint(0, 200)))
        sentences = Sentences()
        pieces = [text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]
        found = [each for piece in pieces for each in sentences.feed(piece)] + sentences.rest()
        assert found == split(text)
        assert "".join(found) == text
