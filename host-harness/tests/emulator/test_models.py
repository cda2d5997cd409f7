# SPDX-License-Identifier: BSD-2-Clause
"""Device models that are built apart from the emulator, and loaded by it."""

import shutil
from pathlib import Path

import pytest

from capio.build import model
from capio.build.compiler import CompilerWarning
from capio.errors import InputError
from capio.machine import hardware

from .dma_jobs import IN, OUT, STATUS
from .pci_host import PciHost, check_is_seen

COPIER = Path(__file__).with_name("model")
HELPERS = {
    "block/aio.h": "aio_bh_new_full qemu_bh_schedule",
    "chardev/char-fe.h": "qemu_chr_fe_set_handlers qemu_chr_fe_write_all",
    "hw/block/block.h": "blkconf_apply_backend_options",
    "hw/irq.h": "qemu_set_irq",
    "hw/nvram/eeprom93xx.h": "eeprom93xx_new",
    "hw/pci/msi.h": "msi_init msi_notify",
    "hw/pci/msix.h": "msix_init_exclusive_bar msix_notify",
    "hw/pci/pci_device.h": "pci_set_irq pcie_endpoint_cap_init pcie_cap_flr_init",
    "hw/ptimer.h": "ptimer_init",
    "hw/qdev-properties-system.h": "qdev_prop_chr qdev_prop_drive qdev_prop_netdev",
    "hw/qdev-properties.h": "qdev_prop_uint32",
    "hw/net/net_tx_pkt.h": "net_tx_pkt_init",
    "hw/scsi/scsi.h": "scsi_req_new",
    "hw/usb.h": "usb_bus_new",
    "hw/virtio/virtio-pci.h": "virtio_pci_types_register virtqueue_pop",
    "migration/vmstate.h": "vmstate_info_timer",
    "net/checksum.h": "net_checksum_calculate",
    "net/eth.h": "eth_get_protocols",
    "net/net.h": "qemu_new_nic qemu_send_packet",
    "qapi/error.h": "error_setg_internal",
    "qapi/visitor.h": "visit_type_uint32",
    "qemu/crc32c.h": "crc32c",
    "qemu/error-report.h": "warn_report",
    "qemu/fifo8.h": "fifo8_push",
    "qemu/guest-random.h": "qemu_guest_getrandom",
    "qemu/iov.h": "iov_to_buf_full",
    "qemu/log.h": "qemu_log",
    "qemu/main-loop.h": "bql_locked",
    "qemu/timer.h": "timer_mod",
    "system/block-backend.h": "blk_pread blk_aio_pwritev",
    "system/dma.h": "dma_blk_read dma_buf_write qemu_sglist_add",
    "system/reset.h": "qemu_register_reset",
    "system/runstate.h": "runstate_is_running",
}


@pytest.fixture(scope="module", autouse=True)
def cache(our_qemu, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CAPIO_CACHE", str(tmp_path_factory.mktemp("cache") / "a b,c"))
        yield


@pytest.fixture
def sources(tmp_path):
    return shutil.copytree(COPIER, tmp_path / "my, model")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_log_sees_a_model_like_any_other(board, our_qemu):
    parts = [(0, 16), (16, 16), (32, 8), (48, 8)]

    def job(host):
        host.store(OUT, "32s", bytes(range(32)))  # the zeros after it must clear tags too
        yield [
            *(("read", OUT + offset, size) for offset, size in parts),
            *(("write", IN + offset, size) for offset, size in parts),
            ("write", STATUS, 4),
        ]
        host.write(host.config + 0x44, STATUS)
        host.write(host.config + 0x42, 1, 2)
        host.set(2, {0: OUT, 4: IN})

    host = PciHost(board, "copier", *model.arguments([model.obtain(our_qemu, COPIER)]))
    check_is_seen(host, job)
    assert host.load(IN, 32) == bytes(range(32))
    accesses = [(each["device"], each["region"], each["offset"]) for each in host.events("mmio")]
    assert accesses == [("card", "bar2", 0), ("card", "bar2", 4)]


def test_a_model_is_described(our_qemu):
    models = [model.obtain(our_qemu, COPIER)]
    found = hardware.describe(our_qemu, "copier", models)
    assert found.pci_id == "1234:c0b1"
    assert (found.express, found.has_flr, found.saves_state) == (False, True, True)
    assert found.bars == (hardware.Bar(2, 0x2000, "memory", is_64bit=True, prefetchable=True),)
    assert "copier" in hardware.pci_devices(our_qemu, models)
    with pytest.raises(InputError, match="no device 'copier'"):
        hardware.describe(our_qemu, "copier")


def test_a_model_is_cached_by_its_content(our_qemu, sources, monkeypatch):
    first = model.obtain(our_qemu, COPIER)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert model.obtain(our_qemu, sources) == first
    edit(sources / "copier.h", "SAVES_REGISTERS 1", "SAVES_REGISTERS 0")
    second = model.obtain(our_qemu, sources)
    assert hardware.describe(our_qemu, "copier", [second]).saves_state is False


@pytest.mark.filterwarnings("error")
def test_the_usual_helpers_can_be_used(our_qemu, tmp_path):
    includes = "".join(f'#include "{header}"\n' for header in ["qemu/osdep.h", *HELPERS])
    uses = ", ".join(
        f"(const void *)&{name}" for names in HELPERS.values() for name in names.split()
    )
    (tmp_path / "all.c").write_text(f"{includes}const void *helpers[] = {{ {uses} }};\n")
    assert b"dma_blk_read" in model.obtain(our_qemu, tmp_path).read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "uint64_t word;",
            "uint64_t word",
            r"(?s)compile.*my, model/copier.c:\d+:\d+: error",
        ),
        ("msi_notify(", "void absent(void *, int); absent(", "undefined symbol: absent"),
        ('TYPE_COPIER "copier"', 'TYPE_COPIER "igb"', "igb' which already exists"),
    ],
    ids=["syntax", "symbol", "name"],
)
@pytest.mark.filterwarnings("ignore")
def test_a_bad_model_is_refused(our_qemu, sources, old, new, message):
    edit(sources / "copier.c", "if (msi_enabled(&s->parent))", "")
    edit(sources / "copier.c", old, new)
    with pytest.raises(InputError, match=message):
        model.obtain(our_qemu, sources)


def test_warnings_are_passed_on(our_qemu, tmp_path):
    (tmp_path / "idle.c").write_text("static int idle;\n")
    with pytest.warns(CompilerWarning, match="idle.c:1:12: warning"):
        model.obtain(our_qemu, tmp_path)


def test_a_folder_without_c_is_refused(our_qemu, tmp_path):
    with pytest.raises(InputError, match="has no C file"):
        model.obtain(our_qemu, tmp_path)


def test_another_emulator_is_refused():
    with pytest.raises(InputError, match="/bin/true cannot load the device model"):
        model.obtain(Path("/bin/true"), COPIER)
