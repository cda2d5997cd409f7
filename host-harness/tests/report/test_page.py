# SPDX-License-Identifier: BSD-2-Clause
"""report.html, in headless Chromium."""

import re
import shutil
import struct
import subprocess

import msgspec
import pytest
from playwright.sync_api import sync_playwright

from capio import manifest, trace
from capio.network import host, packets
from capio.scenarios import find_attacks
from capio.trace import Blocked, Capability, Dma, Hex, Mmio
from capio.trace.events import encode_hex

ATTACKS = find_attacks()

WINDOW = 1 << 47
OFFSETS = {"STATUS": 0x8, "IMS": 0xD0, "RCTL": 0x100, "TDH": 0x3810, "TDT": 0x3818}
HOSTILE = "<script>document.title='x'</script><img src=//localhost/>\"'\u202e" + "w" * 300


def at(register, size=4):
    place = {"device": "e1000e", "region": "bar0", "offset": OFFSETS[register], "size": size}
    return place | {"access": "write", "register": register}


def fault(kind, register, through, size=4):
    base = Hex(WINDOW + OFFSETS[through])
    held = Capability("c0", kind != "tag", base, Hex(4), base, ("load",), 0)
    address = Hex(WINDOW + OFFSETS[register])
    return Blocked(seq=1, **at(register, size), fault=kind, vaddr=address, capability=held)


def capture(round_trips):
    """The replies come in another order than the requests."""
    frames = []
    for number, microseconds in enumerate(round_trips):
        frames.append((number, packets.udp(host.HOST, host.GUEST, b"%d" % number)))
        frames.append((number + microseconds, packets.udp(host.GUEST, host.HOST, b"%d" % number)))
    return struct.pack("=I20x", 0xA1B2C3D4) + b"".join(
        struct.pack("=IIII", *divmod(time, 10**6), len(frame), len(frame)) + frame
        for time, frame in sorted(frames)
    )


def write_logs(folder, policy, events):
    folder.mkdir(parents=True)
    (folder / "manifest.toml").write_text(manifest.load(policy).text)
    trace.write(folder / "trace.jsonl", trace.Header(emulator="", events=len(events)), events)


@pytest.fixture(scope="module")
def mixed(results, capio, tmp_path_factory):
    """Two devices and four manifests, with DMA, a refusal, and a workload that meets a fault."""
    out = tmp_path_factory.mktemp("mixed")

    def last_buffer(size):
        return Dma(
            1, "e1000e", "tx-buffers", 63 * 2048, size, "read", Hex(1 << 30), "TX_BUFFER[63]"
        )

    def stopped(seq, access, size):
        return Blocked(seq, "e1000e", None, None, size, access, "iommu", iova=Hex(1 << 36))

    length = {"role": "driver", "slice": "TXD_LENGTH", "region": "tx-ring"}
    overread = {
        "causes": [length | {"register": "TXD_LENGTH", "hazard": "dma-length"}],
        "evidence": {"strays": [msgspec.to_builtins(last_buffer(65535), enc_hook=encode_hex)]},
    }
    refusal = {"evidence": {"attempt": {"region": "bar0", "register": "IMS", "errno": 14}}}
    plain = {"control": {"manifest": "e1000e-page"}, "plain_store": True}
    entries = []
    for name, outcome, policy, events, keys in [
        ("attack/tx-overread", "breached", "e1000e-paper", [last_buffer(65535)], overread),
        ("attack/last-owners-packets", "breached", "e1000e-paper", [], {}),
        ("attack/deputy-read", "refused", "e1000e-paper", [], refusal),
        ("sharing/monitor", "ok", "e1000e-paper", [fault("bounds", "RCTL", "TDT")], {}),
        ("iommu/attack-write", "blocked", "e1000e-iommu", [stopped(1, "write", 234)], {}),
        (
            "iommu/attack-overread",
            "blocked",
            "e1000e-iommu",
            [last_buffer(2048), stopped(2, "read", 63487)],
            {},
        ),
        ("nvme/attack-prp", "blocked", "nvme", [], {}),
        ("attack/forge-slice", "breached", "e1000e-page", [], plain),
    ]:
        called = {"name": "it's mine" if policy == "nvme" else policy}
        entries.append({"name": name, "outcome": outcome, "manifest": called} | keys)
        write_logs(out / "a run" / name, policy, events)
        (out / "a run" / name / "replay.sh").write_text(f"echo {name}")
    results(out / "a run", *entries)
    assert capio("report", out)[0] == 1
    return out


@pytest.fixture(scope="module")
def folder(results, capio, tmp_path_factory):
    out = tmp_path_factory.mktemp("a report #1")
    traces = {
        "attack/ctrl-to-ims blocked": [fault("bounds", "IMS", "TDT")],
        "attack/wider-than-slice blocked": [fault("bounds", "TDT", "TDT", size=8)],
        "attack/write-status blocked": [fault("permission", "STATUS", "STATUS")],
        "attack/forge-slice blocked": [fault("tag", "IMS", "IMS")],
        "attack/ring-head breached": [Mmio(seq=1, **at("TDH"), value=Hex(1), el=0)],
        "attack/ring-base blocked": [fault("bounds", "RCTL", "TDT")],
        "echo/raw ok": [
            Mmio(seq=1, **at("RCTL"), value=Hex(1), el=1),
            Mmio(seq=2, **at("TDT"), value=Hex(1), el=0),
        ],
    }
    hostile = {"name": HOSTILE, "outcome": "error", "reason": HOSTILE, "evidence": [HOSTILE]}
    results(out, *traces, hostile, versions={HOSTILE: HOSTILE})
    control = {"name": "attack/ctrl-to-ims", "control": {"manifest": "e1000e-page"}}
    results(out / "controls", control | {"outcome": "breached"})
    for entry, events in traces.items():
        write_logs(out / entry.split()[0], "e1000e", events)
    cut = out / "attack/ring-base/trace.jsonl"
    cut.write_text(cut.read_text().replace('"events":1', '"events":2'))
    (out / "echo/raw/wire.pcap").write_bytes(capture([20_000, 3_000] + [150] * 98) + b"cut")
    assert capio("report", out)[0] == 1
    return out


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        tab = browser.new_page(offline=True, has_touch=True)
        tab.set_default_timeout(120_000)
        yield tab


@pytest.fixture
def page(tab, folder):
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.emulate_media(color_scheme="light")
    tab.goto("about:blank")
    tab.goto((folder / "report.html").as_uri())
    return tab


@pytest.fixture
def mixed_page(page, mixed):
    page.goto((mixed / "report.html").as_uri())
    return page


def tiles_of(card):
    script = "map => [...map.querySelectorAll('.tile')].map(t => [t.textContent, t.className])"
    return dict(card.evaluate(script))


def test_it_needs_nothing_but_itself_and_runs_nothing(page, folder, tmp_path):
    alone, heard = shutil.copy(folder / "report.html", tmp_path), []
    page.on("request", lambda request: heard.append(request.url))
    page.on("console", lambda message: heard.append(message.text))
    page.goto(f"file://{alone}")
    assert heard == [page.url]
    assert page.title() == "1 breach · capio"
    assert page.locator("script, img").count() == 0
    assert HOSTILE.replace("\u202e", "\\u202e") in page.inner_text(".attention")


def test_every_link_leads_somewhere(page, folder):
    links = page.evaluate("[...document.links].map(a => [a.hash, a.pathname])")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(e => '#' + e.id)")
    assert len(ids) == len(set(ids))
    assert {anchor for anchor, _ in links if anchor} <= set(ids)
    files = {path for anchor, path in links if not anchor}
    logs = [*folder.glob("attack/*/*"), *folder.glob("echo/*/*")]
    assert files == {path.as_uri().removeprefix("file://") for path in logs}


def test_the_matrix_has_each_attack_beside_its_control(page):
    def cells(name):
        return page.locator(".matrix tr", has_text=name).locator("td").all_inner_texts()

    assert [cell.split()[0] for cell in cells("ctrl-to-ims")] == ["blocked", "breached"]
    assert [cell.split()[0] for cell in cells("ring-head")] == ["breached", "not"]
    assert page.locator(".matrix .badge.fail").count() == 1


def test_a_long_matrix_folds_all_but_its_breaches(page, results, capio, tmp_path):
    outcomes = {attack.name: "blocked" for attack in ATTACKS} | {"attack/forge-slice": "breached"}
    capio("report", results(tmp_path, *map(" ".join, outcomes.items())))
    page.goto((tmp_path / "report.html").as_uri())
    held, breached = (page.locator(".matrix tr", has_text=n) for n in ("ring-base", "forge-slice"))
    assert (held.is_visible(), breached.is_visible()) == (False, True)
    assert (
        f"{sum(a.family == 'Slices' for a in ATTACKS)} blocked"
        in page.locator(".family").first.inner_text()
    )
    page.locator(".family input").first.press("Space")
    assert held.is_visible()


def test_the_map_shows_grants_use_blocks_and_breaches(page):
    tiles = tiles_of(page.locator(".map").first)
    assert {name: tiles[name] for name in OFFSETS} == {
        "STATUS": "tile ro hit",
        "IMS": "tile kernel hit",
        "RCTL": "tile kernel",  # touched only by the kernel, and in a trace that is cut
        "TDH": "tile kernel used reached",
        "TDT": "tile rw used hit",
    }
    assert (tiles["TXD_ADDRESS"], tiles["TXD_LENGTH"]) == ("tile kernel", "tile rw")
    assert "cut short" in page.inner_text(".attention")


def test_a_fault_is_drawn_where_it_was(page):
    def drawn(name):
        figure = page.locator(".fault", has_text=name)
        boxes = (figure.locator(part).bounding_box() for part in (".bounds", ".tried"))
        return *((box["x"], box["x"] + box["width"]) for box in boxes), figure.inner_text()

    bounds, tried, text = drawn("ctrl-to-ims")
    assert tried[0] < tried[1] < bounds[0] < bounds[1]
    assert ("TDT" in text, "14,152 bytes below the base" in text) == (True, True)
    bounds, tried, text = drawn("wider-than-slice")
    assert tried == pytest.approx((bounds[0], 2 * bounds[1] - bounds[0]), abs=1)
    assert "4 bytes past the top" in text
    assert page.locator(".fault:has(.untagged) .name").all_inner_texts() == ["attack/forge-slice"]


def test_latency_comes_from_the_capture(page):
    assert page.locator(".series dd").all_inner_texts() == ["150 µs", "3 ms", "20 ms"]
    assert page.locator(".axis span").all_inner_texts() == ["100 µs", "1 ms", "10 ms", "100 ms"]
    bars = page.evaluate("[...document.querySelectorAll('rect')].map(r => r.x.baseVal.value)")
    assert bars == pytest.approx([5.9, 49.2, 76.7], abs=1.4)


def test_the_keyboard_reaches_a_breachs_logs_and_the_theme(page):
    def tab_to(selector):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.evaluate("s => document.activeElement.matches(s)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    tab_to(".theme input")
    page.keyboard.press("ArrowLeft")
    assert background() != light
    tab_to(".attention a")
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("#case-"))
    tab_to(".cases a")
    assert page.evaluate("document.activeElement.href").endswith("ring-head/trace.jsonl")


COLOURS = """() => {
    const canvas = document.createElement('canvas').getContext('2d');
    const rgba = colour => {
        canvas.clearRect(0, 0, 1, 1);
        canvas.fillStyle = colour;
        canvas.fillRect(0, 0, 1, 1);
        return [...canvas.getImageData(0, 0, 1, 1).data];
    };
    const behind = e => {
        const colour = getComputedStyle(e).backgroundColor;
        return colour == 'rgba(0, 0, 0, 0)' ? behind(e.parentElement) : colour;
    };
    const pairs = [...document.body.querySelectorAll('*')]
        .filter(e => [...e.childNodes].some(n => n.nodeType == Node.TEXT_NODE && n.data.trim()))
        .map(e => getComputedStyle(e).color + ';' + behind(e));
    return [...new Set(pairs)].map(pair => pair.split(';').map(rgba));
}"""


def luminance(rgba):
    linear = (c / 3294.6 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in rgba[:3])
    return sum(c * weight for c, weight in zip(linear, (0.2126, 0.7152, 0.0722), strict=True))


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("which", ["folder", "mixed"])
def test_all_text_has_the_contrast_that_wcag_aa_asks(page, request, which, scheme):
    page.goto((request.getfixturevalue(which) / "report.html").as_uri())
    page.emulate_media(color_scheme=scheme)
    pairs = [[luminance(colour) + 0.05 for colour in pair] for pair in page.evaluate(COLOURS)]
    assert min(max(pair) / min(pair) for pair in pairs) >= 4.5
    ink, paper = pairs[0]
    assert (ink < paper) == (scheme == "light")


def test_the_map_marks_dma_refusals_and_causes_but_not_a_workloads_faults(mixed_page):
    paper, iommu = (mixed_page.locator(".map", has_text=n) for n in ("-paper", "-iommu"))
    tiles = tiles_of(paper)
    assert [tiles[name] for name in ("TX_BUFFER", "TXD_LENGTH", "IMS", "RCTL")] == [
        "tile rw reached dma",
        "tile rw reached",
        "tile kernel denied",
        "tile kernel",
    ]
    assert "2 breached" in paper.locator("summary").first.inner_text()
    assert paper.locator(".note a").all_inner_texts() == ["attack/last-owners-packets"]
    tiles = tiles_of(iommu)
    assert (tiles["TX_BUFFER"], tiles["other memory"]) == ("tile rw hit dma", "tile kernel hit dma")


def test_dma_and_refusals_are_drawn(mixed_page):
    def figure(name):
        return mixed_page.locator(".fault", has_text=name)

    for name, kind in ("tx-overread", "DMA breach"), ("attack-overread", "DMA stopped"):
        bounds, tried, beyond = (
            figure(name).locator(part).bounding_box() for part in (".bounds", ".tried", ".beyond")
        )
        assert bounds["x"] < tried["x"] < beyond["x"]
        assert beyond["x"] == pytest.approx(bounds["x"] + bounds["width"], abs=1)
        assert kind in (text := figure(name).inner_text())
        assert "63,487 bytes" in text
    assert figure("attack-write").locator(".gap").count() == 1
    assert figure("deputy-read").locator(".request").inner_text().split() == [
        "attacker",
        "kernel",
        "EFAULT",
        "IMS",
    ]
    assert figure("sharing/monitor").count() == 0


def test_a_breach_shows_its_cause_and_not_its_defence(mixed_page):
    def row(name):
        return mixed_page.locator(".matrix tr", has_text=name).inner_text()

    defences = {attack.name: attack.defence for attack in ATTACKS}
    assert "slice TXD_LENGTH of role driver grants dma-length" in row("tx-overread")
    for name in "attack/tx-overread", "attack/last-owners-packets":
        assert defences[name] not in mixed_page.content().replace("&#39;", "'")
    assert defences["attack/deputy-read"] in row("deputy-read")
    assert ("plain store" in row("forge-slice"), "plain store" in row("deputy-read")) == (1, 0)


def test_rows_name_their_manifest_and_device(mixed_page):
    assert mixed_page.locator(".cases .name + small").all_inner_texts() == [
        *["e1000e-paper"] * 4,
        *["e1000e-iommu"] * 2,
        "it's mine on nvme",
        "control, e1000e-page",
    ]


@pytest.mark.parametrize("width", [320, 1280])
def test_a_link_opens_its_row_with_a_command_to_copy(mixed_page, mixed, width):
    mixed_page.set_viewport_size({"width": width, "height": 600})
    mixed_page.evaluate("document.querySelectorAll('.cases details').forEach(d => d.open = false)")
    mixed_page.locator(".attention a", has_text="tx-overread").tap()
    row = mixed_page.locator(".cases > [open]")
    assert "attack/tx-overread" in row.locator("summary").first.inner_text()
    command = row.locator(".command").first
    assert 0 <= row.bounding_box()["y"] < command.bounding_box()["y"] < 600
    command.click()
    copied = mixed_page.evaluate("getSelection().toString()")
    assert subprocess.check_output(copied, shell=True, cwd=mixed) == b"attack/tx-overread\n"


OPEN_ALL = """() => {
    document.querySelectorAll('details').forEach(details => details.open = true);
    document.querySelectorAll('.family input').forEach(box => box.checked = true);
}"""
# Each word that can be seen, and the words that are tiny, off the screen or cut in two.
WORDS = """() => {
    const seen = new Set(), faulty = [], range = document.createRange();
    const walker = document.createTreeWalker(document.querySelector('main'), NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
        const parent = node.parentElement;
        if (!parent.checkVisibility() || parent.closest('thead')) continue;
        const tiny = parseFloat(getComputedStyle(parent).fontSize) < 11;
        for (const {0: word, index} of node.data.matchAll(/[^\\s-]+/g)) {
            range.setStart(node, index);
            range.setEnd(node, index + word.length);
            const [box, ...more] = range.getClientRects();
            word.match(/\\w+/g)?.forEach(part => seen.add(part));
            if (tiny || box.left < 0 || box.right > innerWidth || more.length && word.length < 25)
                faulty.push(word);
        }
    }
    return [[...seen], faulty];
}"""


@pytest.mark.parametrize("width", [320, 390])
@pytest.mark.parametrize("which", ["folder", "mixed"])
def test_a_phone_shows_every_word_whole(page, request, which, width):
    page.goto((request.getfixturevalue(which) / "report.html").as_uri())
    page.evaluate(OPEN_ALL)
    on_a_desktop, _ = page.evaluate(WORDS)
    page.set_viewport_size({"width": width, "height": 700})
    on_a_phone, faulty = page.evaluate(WORDS)
    assert set(on_a_phone) >= {*manifest.load("e1000e").device.registers}
    assert (set(on_a_desktop) - set(on_a_phone) <= {"not", "run"}, faulty) == (True, [])
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("body [title]").count() == 0


def test_a_phone_can_be_used_by_touch_and_by_keyboard(mixed_page):
    mixed_page.set_viewport_size({"width": 320, "height": 700})
    mixed_page.locator("a.tile", has_text="TX_BUFFER").first.tap()
    assert "1 stray transfer by DMA" in mixed_page.locator("tr:target").inner_text()

    mixed_page.evaluate(OPEN_ALL)
    small = mixed_page.evaluate(
        """() => [...document.querySelectorAll('header a, main a, summary, label')]
            .filter(e => e.getBoundingClientRect().height < 24).map(e => e.outerHTML)"""
    )
    assert small == []

    count = mixed_page.evaluate(
        """() => {
            window.unreached = new Set(document.querySelectorAll('a, summary, :checked, .command'));
            addEventListener('focusin', event => unreached.delete(event.target));
            document.querySelector('.jump').focus();
            return unreached.size;
        }"""
    )
    for _ in range(count):
        mixed_page.keyboard.press("Tab")
    assert mixed_page.evaluate("[...unreached].map(e => e.outerHTML)") == []
