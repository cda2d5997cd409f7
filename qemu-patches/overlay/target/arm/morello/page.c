/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The capability bits of a page descriptor. They are the four bits that Armv8.2
 * leaves to the hardware, and each counts only if TCR.HWUnn turns it on.
 */
#include "qemu/osdep.h"
#include "registers.h"

#define PTE_HWU_SHIFT 59

enum {
    HWU_CDBM = 1 << 0,    /* hardware sets SC, rather than faulting */
    HWU_SC = 1 << 1,      /* store capabilities */
    HWU_LC = 1 << 2,      /* load capabilities; under LC_TRAP, the generation */
    HWU_LC_TRAP = 1 << 3, /* loads fault if the generation is not the current */
};

/* EffectiveHWU() */
static unsigned enabled_bits(CPUARMState *env, ARMMMUIdx mmu_idx, vaddr addr)
{
    uint64_t tcr = regime_tcr(env, mmu_idx);
    int hpd = 24, hwu = 25;

    if (regime_is_stage2(mmu_idx)) {
        return extract64(tcr, hwu, 4);
    }
    if (regime_has_2_ranges(mmu_idx)) {
        bool upper = extract64(addr, 55, 1);

        hpd = upper ? 42 : 41;
        hwu = upper ? 47 : 43;
    }
    return extract64(tcr, hpd, 1) ? extract64(tcr, hwu, 4) : 0;
}

uint8_t morello_page_attrs(CPUARMState *env, ARMMMUIdx mmu_idx, vaddr addr,
                           uint64_t descriptor)
{
    unsigned bits =
        (descriptor >> PTE_HWU_SHIFT) & enabled_bits(env, mmu_idx, addr);
    bool stage2 = regime_is_stage2(mmu_idx);
    uint8_t attrs = 0;

    if (!stage2 && (bits & HWU_LC_TRAP)) {
        attrs |= bits & HWU_LC ? MORELLO_PAGE_LOAD_FAULTS_TGEN0 :
                                 MORELLO_PAGE_LOAD_FAULTS_TGEN1;
    } else if (!(bits & HWU_LC)) {
        attrs |= MORELLO_PAGE_LOAD_CLEARS;
    }

    if (bits & HWU_SC) {
        return attrs;
    }
    if (bits & HWU_CDBM) {
        return attrs | MORELLO_PAGE_STORE_DIRTIES;
    }
    return attrs |
           (stage2 ? MORELLO_PAGE_STORE_FAULTS_S2 : MORELLO_PAGE_STORE_FAULTS);
}
