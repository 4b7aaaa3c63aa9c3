"""Reports are self-contained, and users' text stays text in them."""

from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

from faultscout.reports.confusion import confusion_blocks
from faultscout.reports.page import Headline, HtmlTable, Listing, Section, render_page
from faultscout.reports.plots import drawing, embed, png, short_label

AWKWARD = ["<b>bold</b>", 'say "hi" & go', r"$\frac{ $title", "_hidden", "Δp 泵"]


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.texts, self.links = [], [], []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def texts_in(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_names_stay_text_in_every_kind_of_block():
    for name in AWKWARD:
        blocks = [name, Headline({name: name}), HtmlTable([name], [[name]]), Listing(name)]
        page = Parsed(render_page(name, [Section(name, blocks)]))
        assert "b" not in page.tags
        assert page.texts.count(name) == 10


def test_names_stay_text_in_plots_and_the_page_loads_nothing():
    labels = [*AWKWARD, "bell\x07"]
    counts = [[row + column for column in range(6)] for row in range(6)]
    page = Parsed(render_page("", [Section("", confusion_blocks(labels, counts))]))
    anchor, image = page.links
    assert anchor.startswith("#")
    drawn = texts_in(b64decode(image.removeprefix("data:image/svg+xml;base64,")))
    assert {*AWKWARD, "bell\ufffd"} <= set(drawn)


def test_recall_names_the_commonest_mistake_and_skips_absent_classes():
    _, table = confusion_blocks(["a", "b", "c"], [[6, 1, 3], [0, 0, 0], [0, 0, 5]])
    assert table.rows == [("a", "10", "60.0%", "c (30.0%)"), ("c", "5", "100.0%", "")]


def test_the_matrix_has_no_empty_row_and_no_column_for_a_class_that_cannot_be_said():
    counts = [[5, 1, 0, 0], [0, 0, 0, 0], [2, 0, 0, 0], [1, 9, 0, 0]]
    plot, _ = confusion_blocks(["normal", "only said", "missed", "not learnt"], counts, n_known=3)
    drawn = texts_in(plot.svg)
    times_drawn = [drawn.count(name) for name in ("normal", "only said", "missed", "not learnt")]
    assert times_drawn == [2, 1, 2, 1]


def test_logarithmic_axes_show_plain_numbers():
    with drawing() as (figure, (axes,)):
        axes.loglog([10, 10_000], [2, 5])
        drawn = texts_in(embed(figure, "").svg)
        assert png(figure).startswith(b"\x89PNG")
    assert "1,000" in drawn
    assert not any("$" in text for text in drawn)


def test_long_names_keep_both_ends():
    assert short_label("unit-1/" + "x" * 99 + "/PT-101").startswith("unit-1/")
    assert short_label("x" * 99 + "/PT-101").endswith("…xxxxxxxxx/PT-101")
