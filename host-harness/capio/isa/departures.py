# SPDX-License-Identifier: BSD-2-Clause
"""The ways in which QEMU-CHERI 7.0 is known to depart from Arm's specification.

Each was settled by reading the function of the specification that it names. A rule that
accounts for `everything` would excuse a fault of ours in the same corner, so keep those narrow.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

from capio.isa.capability import Perm
from capio.isa.case import REGISTERS, Cctlr, FinalState, Page
from capio.isa.differential import Difference
from capio.isa.encodings import ACCESSES, BRANCHES, SYSTEM_REGISTERS, identify
from capio.machine import Emulator

_SAVED_PCC = ("pcc", "celr_el1", "celr_el2")
_CACHE_OPERATIONS = ("DC_", "IC_")
_CCTLRS = ("cctlr_el0", "cctlr_el1")
_CAUSE = ("exception", "esr")
_STACKS = [name for name in REGISTERS if "csp" in name]
_MEMORY = [name for name in REGISTERS if name.startswith("m")]
_ESR_WRITE, _ESR_INSTRUCTION = 1 << 6, 0x7FF << 14


class _Seen:
    """A difference, with what the rules ask of it. `theirs` is QEMU-CHERI's result."""

    def __init__(self, difference: Difference) -> None:
        self.ours, self.theirs = difference.first, difference.second
        self.state = difference.case.state
        self.controls = self.state.controls
        self.name, self.fields = identify(difference.case.code[-1])
        self.everything = difference.changes().keys()
        self.endings = (self.ours.exception, self.theirs.exception)
        self.esr_bits = self.ours.word("esr") ^ self.theirs.word("esr")
        self.restricted = not self.state["pcc"].perms & Perm.EXECUTIVE
        self.sysreg = _system_register(self.fields)
        self.instructions = [identify(word) for word in difference.case.code]
        self.is_atomic = self.name.startswith(("CAS", "SWP", "ATOMIC"))
        self.is_cache_operation = self.name.startswith(_CACHE_OPERATIONS)


def _system_register(fields: Mapping[str, int]) -> str | None:
    number = tuple(fields.get(key) for key in ("op1", "CRn", "CRm", "op2"))
    return next((name for name, at in SYSTEM_REGISTERS.items() if at == number), None)


_Rule = Callable[[_Seen], Collection[str]]


@dataclass(frozen=True)
class Departure:
    """`accounts_for` gives the parts of a result that this makes differ, if it applies."""

    name: str
    summary: str
    settled_by: str
    accounts_for: _Rule


DEPARTURES: list[Departure] = []


def explain(difference: Difference, first: Emulator, second: Emulator) -> Departure | None:
    """The main departure behind a difference, if known ones account for all of it.

    That can be so only between our emulator and QEMU-CHERI, in either order.
    """
    if first.has_access_log == second.has_access_log:
        return None
    if second.has_access_log:
        difference = replace(difference, first=difference.second, second=difference.first)
    seen = _Seen(difference)
    parts = {departure: seen.everything & departure.accounts_for(seen) for departure in DEPARTURES}
    if seen.everything - set().union(*parts.values()):
        return None
    return max(parts, key=lambda departure: len(parts[departure]))


def _departure(summary: str, settled_by: str) -> Callable[[_Rule], None]:
    def add(rule: _Rule) -> None:
        name = rule.__name__.strip("_").replace("_", "-")
        DEPARTURES.append(Departure(name, summary, settled_by, rule))

    return add


def _far(result: FinalState) -> int:
    return result.word("far")


@_departure("a fetch asks the MMU before PCC", "__FetchNextInstr")
def _fetch_order(s: _Seen) -> Collection[str]:
    before_mmu = s.endings[0] in ("pc alignment", "fetch tag", "fetch bounds", "fetch permission")
    mmu = s.endings[1] in ("fetch translation", "fetch mmu permission")
    return _CAUSE if before_mmu and mmu else ()


@_departure("a cache operation reports the line's address, not its operand", "MorelloCheckForCMO")
def _line_address(s: _Seen) -> Collection[str]:
    # A case that loads its own code as data cannot be cut short, so this may not be the last.
    operates = any(name.startswith(_CACHE_OPERATIONS) for name, _ in s.instructions)
    aligned = operates and _far(s.theirs) == _far(s.ours) & -64
    return ["far"] if aligned else ()


@_departure("a cache operation finds its line before it adds DDC's base", "MorelloCheckForCMO")
def _line_offset(s: _Seen) -> Collection[str]:
    offset = s.controls.cctlr & Cctlr.DDCBO and s.state[s.state.bank("ddc")].bounds[0] % 64
    return s.everything if s.is_cache_operation and offset and not s.ours.c64 else ()


@_departure("an access that ends at or past 2^64 escapes the bounds check", "CapIsRangeInBounds")
def _wrap(s: _Seen) -> Collection[str]:
    at_the_end = s.endings[0] == "bounds" and _far(s.ours) % (1 << 56) >= (1 << 56) - 64
    return s.everything if at_the_end and s.endings[1] != "bounds" else ()


@_departure("an ignored top byte counts in the bounds check", "CheckCapability")
def _top_byte_bounds(s: _Seen) -> Collection[str]:
    refused = [result for result in (s.ours, s.theirs) if result.exception == "bounds"]
    tagged = s.controls.top_byte_ignored and any(_far(result) >> 56 for result in refused)
    return s.everything if tagged else ()


@_departure("a capability branch keeps an ignored top byte", "BranchAddr")
def _top_byte_branch(s: _Seen) -> Collection[str]:
    if s.name not in BRANCHES or not s.controls.top_byte_ignored:
        return ()
    if s.theirs["pcc"].value >> 56 == s.ours["pcc"].value >> 56:
        return ()
    return s.everything if s.endings[1] == "fetch bounds" else ("far", *_SAVED_PCC)


@_departure("a stage 1 abort at EL2 describes its instruction", "AArch64_FaultSyndrome")
def _stage_1_syndrome(s: _Seen) -> Collection[str]:
    return ["esr"] if s.ours.taken_to == 2 and not s.esr_bits & ~_ESR_INSTRUCTION else ()


@_departure(
    'an atomic\'s translation fault says "write"', "AArch64_TranslateAddressForAtomicAccess"
)
def _atomic_syndrome(s: _Seen) -> Collection[str]:
    missing = s.is_atomic and s.name.endswith("_C") and s.endings[0] == "translation"
    return ["esr"] if missing and s.esr_bits == _ESR_WRITE else ()


@_departure("an atomic with two faults reports the other one", "MemAtomicC, execute_CAS_C_R_C")
def _atomic_order(s: _Seen) -> Collection[str]:
    pairs = (("bounds", "permission"), ("mmu permission", "page-permission"))
    return _CAUSE if s.is_atomic and s.endings in pairs else ()


@_departure("a page does not trap a tag that the load would strip anyway", "MemC_read")
def _load_trap(s: _Seen) -> Collection[str]:
    trapped = s.controls.page & Page.LOAD_TRAP and s.endings[0] == "page-permission"
    if not trapped or s.ours.word("esr") & _ESR_WRITE or s.endings[1] == "page-permission":
        return ()
    base = s.fields.get("Rn", s.fields.get("Cn"))
    authorities = (s.state.bank("ddc"), s.state.bank("csp") if base in (None, 31) else f"c{base}")
    strips = any(not s.ours[name].perms & Perm.LOAD_CAP for name in authorities)
    return s.everything if strips else ()


@_departure("UNSEAL accepts a sealed authority", "execute_UNSEAL_C_CC_C")
def _sealed_authority(s: _Seen) -> Collection[str]:
    if s.name != "UNSEAL_C_CC_C" or s.fields["Cm"] == 31 or s.fields["Cd"] == 31:
        return ()
    result = f"c{s.fields['Cd']}"
    sealed = s.state[f"c{s.fields['Cm']}"].otype or s.ours[f"c{s.fields['Cm']}"].otype
    return [result] if sealed and s.theirs[result].untagged() == s.ours[result] else ()


@_departure("CVT, SEAL by form and moves of CELR or CVBAR take register 31 for SP", "X_set, C_set")
def _register_31(s: _Seen) -> Collection[str]:
    if s.name == "SEAL_C_CI_C" and s.fields["Cn"] == 31:
        return [f"c{s.fields['Cd']}", *_STACKS]
    target = next((s.fields[key] for key in ("Rd", "Cd", "Ct") if key in s.fields), None)
    if target != 31:
        return ()
    if s.sysreg in ("celr_el1", "celr_el12", "cvbar_el1"):
        return {"MRS_C_I_C": _STACKS, "MSR_C_I_C": (*_SAVED_PCC[1:], "cvbar_el1")}.get(s.name, ())
    affected = s.name == "SEAL_C_CI_C" or ("_R_C" in s.name and s.name.startswith("CVT"))
    return _STACKS if affected else ()


@_departure(
    "BLR to an unrepresentable address untags the link too",
    "execute_aarch64_instrs_branch_unconditional_register",
)
def _link_tag(s: _Seen) -> Collection[str]:
    lost = s.name == "BLR" and s.theirs["c30"] == s.ours["c30"].untagged()
    return ["c30"] if lost and not s.ours["pcc"].tag else ()


@_departure(
    "a tagged store faults on a CDBM page, which it should mark", "AArch64_CheckAndUpdateDescriptor"
)
def _cdbm(s: _Seen) -> Collection[str]:
    marked = s.controls.page & Page.CDBM and s.ours.word("page") != s.controls.page
    return s.everything if marked and s.endings[1] == "page-permission" else ()


@_departure("LDAPR and a failing STXR or STXP need no alignment", "AArch64_CheckAlignment")
def _alignment(s: _Seen) -> Collection[str]:
    unchecked = s.name in ("LDAPR", "STXR", "STXP") and s.endings[0] == "alignment"
    return s.everything if unchecked and s.endings[1] != "alignment" else ()


@_departure(
    "load-and-branch skips the SP check, loads out of order, unseals early", "execute_BR_CI_C"
)
def _load_branch(s: _Seen) -> Collection[str]:
    if not s.name.startswith(("LDPB", "BR_CI", "BLR_CI")):
        return ()
    if s.endings[0] == "sp alignment":
        return s.everything
    early = s.ours["pcc"] == s.state["pcc"] and s.theirs["c29"] == s.state["c29"].sealed(0)
    second_first = _far(s.theirs) == (_far(s.ours) + 16) % (1 << 64)
    other_level = s.endings == ("translation", "translation") and s.esr_bits < 4
    return ["c29"] * early + ["far", *["esr"] * other_level] * second_first


@_departure(
    "LDCT and STCT check the whole line at once, not granule by granule", "execute_STCT_R_R__"
)
def _tag_lines(s: _Seen) -> Collection[str]:
    if s.name == "LDCT_R_R__":
        return ["far"] if _far(s.theirs) == _far(s.ours) & -64 else ()
    both_fault = s.name == "STCT_R_R__" and "end" not in s.endings
    return (*_CAUSE, "far", *_MEMORY) if both_fault else ()


@_departure(
    "some system registers lack a trap, or trap in another order", "*_SysRegRead, *_CapSysRegRead"
)
def _sysreg_rules(s: _Seen) -> Collection[str]:
    refused = {
        "capability trap": s.controls.cen != 3,
        "system trap": s.sysreg == "cid_el0",
        "undefined": s.sysreg == "celr_el12" or (s.sysreg == "ddc_el0" and not s.controls.spsel),
    }
    return s.everything if s.sysreg and refused.get(s.endings[0]) else ()


@_departure("CCTLR_EL0 keeps bits that should read as zero", "__get_CCTLR_EL0")
def _cctlr_bits(s: _Seen) -> Collection[str]:
    if s.sysreg != "cctlr_el0" or s.name != "MRS" or s.fields["Rt"] == 31:
        return ()
    read = f"c{s.fields['Rt']}"
    return [read] if s.theirs[read].value & 0xDC == s.ours[read].value else ()


@_departure("reserved bits written to CCTLR change the processor's mode", "__get_CCTLR_EL0")
def _cctlr_mode(s: _Seen) -> Collection[str]:
    sources = [
        f"c{fields['Rt']}"
        for name, fields in s.instructions
        if name == "MSR" and fields["Rt"] != 31 and _system_register(fields) in _CCTLRS
    ]
    reserved = any((s.state[name].value | s.ours[name].value) >> 8 for name in sources)
    return s.everything if reserved else ()


@_departure(
    "Restricted mode redirects the thread registers of other levels too", "TPIDR_EL0_SysRegRead"
)
def _restricted_thread(s: _Seen) -> Collection[str]:
    other_level = s.sysreg in ("ctpidr_el0", "ctpidr_el1") and s.sysreg[-1] != str(s.controls.el)
    return s.everything if s.restricted and other_level and s.endings == ("end", "end") else ()


@_departure("a store that runs into a missing page writes its first bytes", "Mem_set")
def _partial_store(s: _Seen) -> Collection[str]:
    crosses = s.endings == ("translation", "translation") and _far(s.ours) % 0x1000 == 0
    return _MEMORY[-1:] if s.name in ACCESSES and crosses else ()
