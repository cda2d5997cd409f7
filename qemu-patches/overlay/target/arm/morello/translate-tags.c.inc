/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Accesses to RAM that may hold tags, inline: the lookup in the TLB, and the
 * tags of system/ram-tags-page.h. Whatever is out of the ordinary goes to a label
 * at which the caller does the whole access the long way.
 */

/* What the TLB adds to the address of a watched page that is dirty already. */
#define TLB_WATCHED (TLB_NOTDIRTY | TLB_TAGS_ONLY)

/* An address's entry in the TLB, which may be for another page. */
typedef struct TlbLookup {
    int mmu_idx;
    TCGv_i64 addr;
    TCGv_i64 offset; /* of the entry in its table */
    TCGv_i64 entry;
} TlbLookup;

static bool may_inline_tags(DisasContext *s)
{
    return may_inline(s) && !HOST_BIG_ENDIAN &&
           TARGET_PAGE_SIZE == TAG_PAGE_SIZE;
}

/* Host addresses are kept as integers, since the host has 64 bits. */
static TCGv_ptr as_pointer(TCGv_i64 host)
{
    return temp_tcgv_ptr(tcgv_i64_temp(host));
}

static TCGv_i64 load_word(TCGv_i64 host, size_t offset)
{
    TCGv_i64 t = tcg_temp_new_i64();

    tcg_gen_ld_i64(t, as_pointer(host), offset);
    return t;
}

static TCGv_i64 load_byte(TCGv_i64 host, size_t offset)
{
    TCGv_i64 t = tcg_temp_new_i64();

    tcg_gen_ld8u_i64(t, as_pointer(host), offset);
    return t;
}

static TlbLookup gen_tlb_lookup(TCGv_i64 addr, int mmu_idx)
{
    TlbLookup tlb = { mmu_idx, addr, tcg_temp_new_i64() };

    tcg_gen_shri_i64(tlb.offset, addr, TARGET_PAGE_BITS - CPU_TLB_ENTRY_BITS);
    tcg_gen_and_i64(
        tlb.offset, tlb.offset,
        load_morello_field(cpu_state_offset(neg.tlb.f[mmu_idx].mask)));
    tlb.entry = load_morello_field(cpu_state_offset(neg.tlb.f[mmu_idx].table));
    tcg_gen_add_i64(tlb.entry, tlb.entry, tlb.offset);
    return tlb;
}

/*
 * The entry's flags, if it is for the page that has the byte @reach further on,
 * and the address has none of the bits @misaligned. Otherwise it has more bits.
 */
static TCGv_i64 gen_tlb_flags(TlbLookup tlb, MMUAccessType type, int reach,
                              int misaligned)
{
    TCGv_i64 flags = tcg_temp_new_i64();

    tcg_gen_addi_i64(flags, tlb.addr, reach);
    tcg_gen_andi_i64(flags, flags, TARGET_PAGE_MASK | misaligned);
    tcg_gen_xor_i64(
        flags, flags,
        load_word(tlb.entry, offsetof(CPUTLBEntry, addr_idx[type])));
    return flags;
}

static TCGv_i64 gen_host_address(TlbLookup tlb)
{
    TCGv_i64 host = load_word(tlb.entry, offsetof(CPUTLBEntry, addend));

    tcg_gen_add_i64(host, host, tlb.addr);
    return host;
}

static TCGv_i64 gen_tlb_full(TlbLookup tlb)
{
    TCGv_i64 full = tcg_temp_new_i64();

    tcg_gen_shri_i64(full, tlb.offset, CPU_TLB_ENTRY_BITS);
    tcg_gen_muli_i64(full, full, sizeof(CPUTLBEntryFull));
    tcg_gen_add_i64(
        full, full,
        load_morello_field(cpu_state_offset(neg.tlb.d[tlb.mmu_idx].fulltlb)));
    return full;
}

static TCGv_i64 gen_tag_page(TCGv_i64 full)
{
    return load_word(load_word(full, offsetof(CPUTLBEntryFull, tag_slot)), 0);
}

/* @page plus @stride for each granule before that of the byte @reach further on. */
static TCGv_i64 gen_granule(TCGv_i64 page, TCGv_i64 addr, int reach, int stride)
{
    TCGv_i64 at = tcg_temp_new_i64();

    tcg_gen_addi_i64(at, addr, reach);
    tcg_gen_extract_i64(at, at, ctz32(RAM_TAG_GRANULE), ctz32(TAGS_PER_PAGE));
    tcg_gen_muli_i64(at, at, stride);
    tcg_gen_add_i64(at, at, page);
    return at;
}

/* The first granule of a transfer, in RAM and among the tags. */
typedef struct Granules {
    TCGv_i64 host, tags, copies;
} Granules;

#define tag_offset(i)         offsetof(TagPage, tag[i])
#define copy_offset(i, FIELD) offsetof(TagPage, copy[i].FIELD)

/* tag_page_read(), into a register. */
static void gen_load_granule(Granules at, int i, int reg)
{
    TCGv_i64 differs = load_word(at.copies, copy_offset(i, lo));
    TCGv_i64 t = load_word(at.copies, copy_offset(i, hi));
    CapFields c;

    c.value = load_word(at.host, i * CAP_SIZE);
    c.meta = load_word(at.host, i * CAP_SIZE + 8);
    tcg_gen_xor_i64(differs, differs, c.value);
    tcg_gen_xor_i64(t, t, c.meta);
    tcg_gen_or_i64(differs, differs, t);
    c.status =
        either(differs, tcg_constant_i64(0), load_byte(at.tags, tag_offset(i)));
    QEMU_BUILD_BUG_ON(MORELLO_REG_WIDE != 1);
    tcg_gen_setcondi_i64(TCG_COND_NE, t, c.meta, 0);
    tcg_gen_or_i64(c.status, c.status, t);
    c.base = load_word(at.copies, copy_offset(i, base));
    c.last = load_word(at.copies, copy_offset(i, last));
    set_cap(reg, c);
}

/* ram_tags_store(), from a register. Only CPUs set tags or retire pages. */
static void gen_store_granule(Granules at, int i, int reg)
{
    TCGv_ptr host = as_pointer(at.host), copies = as_pointer(at.copies);
    TCGv_i64 status = cap_status(reg);
    TCGv_i64 meta = if_status(status, MORELLO_REG_WIDE, cap_field(reg, meta));

    tcg_gen_st_i64(cap_value(reg), host, i * CAP_SIZE);
    tcg_gen_st_i64(meta, host, i * CAP_SIZE + 8);
    if (reg == MORELLO_CZR) {
        status = tcg_constant_i64(0);
    } else {
        status = if_status(status, MORELLO_REG_TAG, status);
        tcg_gen_st_i64(cap_value(reg), copies, copy_offset(i, lo));
        tcg_gen_st_i64(meta, copies, copy_offset(i, hi));
        tcg_gen_st_i64(cap_base(reg), copies, copy_offset(i, base));
        tcg_gen_st_i64(cap_last(reg), copies, copy_offset(i, last));
    }
    tcg_gen_st8_i64(status, as_pointer(at.tags), tag_offset(i));
}

/* A store needs a page that is dirty, and a tag needs one that is watched. */
static void gen_test_page_takes(TCGv_i64 page, TCGv_i64 flags, const int *regs,
                                int count, TCGLabel *slow)
{
    TCGv_i64 expected = load_byte(page, offsetof(TagPage, watched));
    TCGv_i64 tagged = cap_status(regs[0]);

    tcg_gen_muli_i64(expected, expected, TLB_WATCHED);
    tcg_gen_brcond_i64(TCG_COND_NE, flags, expected, slow);
    if (count > 1) {
        tcg_gen_or_i64(tagged, tagged, cap_status(regs[1]));
    }
    tcg_gen_andi_i64(tagged, tagged, MORELLO_REG_TAG);
    tcg_gen_brcond_i64(TCG_COND_GTU, tagged, flags, slow);
}

/* What ldst_fastpath.c does, for a CPU that runs alone. */
static void gen_usual_transfer(DisasContext *s, bool load, int authority,
                               TCGv_i64 addr, const int *regs, int count,
                               int mmu_idx, TCGLabel *slow)
{
    TCGv_i64 flags, full, page;
    TlbLookup tlb;
    Granules at;

    tcg_gen_brcondi_i64(TCG_COND_TSTEQ, cap_status(authority),
                        load ? MORELLO_REG_LOADS_CAPS : MORELLO_REG_STORES_CAPS,
                        slow);
    if (authority != MORELLO_DDC ||
        MORELLO_FLAG(s, DDC_SHAPE) != DDC_UNBOUNDED) {
        gen_test_bounds(authority, addr, count * CAP_SIZE, slow);
    }
    tlb = gen_tlb_lookup(addr, mmu_idx);
    flags = gen_tlb_flags(tlb, load ? MMU_DATA_LOAD : MMU_DATA_STORE,
                          (count - 1) * CAP_SIZE, CAP_SIZE - 1);
    tcg_gen_brcondi_i64(TCG_COND_TSTNE, flags, load ? -1 : ~TLB_WATCHED, slow);
    full = gen_tlb_full(tlb);
    tcg_gen_brcondi_i64(
        TCG_COND_NE,
        load_byte(full, offsetof(CPUTLBEntryFull, extra.arm.morello_attrs)), 0,
        slow);
    page = gen_tag_page(full);
    if (!load) {
        gen_test_page_takes(page, flags, regs, count, slow);
    }

    at.host = gen_host_address(tlb);
    at.tags = gen_granule(page, addr, 0, 1);
    at.copies = gen_granule(page, addr, 0, sizeof(TagCopy));
    for (int i = 0; i < count; i++) {
        (load ? gen_load_granule : gen_store_granule)(at, i, regs[i]);
    }
}

/*
 * Pure-capability code has tags on its stack and all over its heap, so most of
 * its data stores are to watched pages. Do such a store here, and return a label
 * to set after the ordinary store, which must follow. Or else return null.
 */
static TCGLabel *gen_store_beside_tags(DisasContext *s, TCGv_i64 lo,
                                       TCGv_i64 hi, TCGv_i64 addr, int mmu_idx,
                                       MemOp memop)
{
    static void (*const store[])(TCGv_i64, TCGv_ptr, tcg_target_long) = {
        tcg_gen_st8_i64, tcg_gen_st16_i64, tcg_gen_st32_i64,
        tcg_gen_st_i64,  tcg_gen_st_i64,
    };
    TCGv_i64 zero = tcg_constant_i64(0), page;
    int reach = memop_size(memop) - 1;
    MemOp atomicity = memop & MO_ATOM_MASK;
    TCGLabel *other, *done;
    TlbLookup tlb;
    TCGv_ptr host;

    if (!MORELLO_FLAG(s, C64) || !may_inline_tags(s) ||
        (memop & (MO_BSWAP | MO_AMASK)) ||
        ((tb_cflags(s->base.tb) & CF_PARALLEL) &&
         atomicity != (hi ? MO_ATOM_IFALIGN_PAIR : MO_ATOM_IFALIGN))) {
        return NULL;
    }
    other = gen_new_label();
    done = gen_new_label();

    tlb = gen_tlb_lookup(addr, mmu_idx);
    tcg_gen_brcondi_i64(TCG_COND_NE,
                        gen_tlb_flags(tlb, MMU_DATA_STORE, reach, 0),
                        TLB_WATCHED, other);
    page = gen_tag_page(gen_tlb_full(tlb));
    tcg_gen_st8_i64(zero, as_pointer(gen_granule(page, addr, 0, 1)),
                    tag_offset(0));
    if (reach) {
        tcg_gen_st8_i64(zero, as_pointer(gen_granule(page, addr, reach, 1)),
                        tag_offset(0));
    }
    host = as_pointer(gen_host_address(tlb));
    store[memop & MO_SIZE](lo, host, 0);
    if (hi) {
        tcg_gen_st_i64(hi, host, 8);
    }
    tcg_gen_br(done);
    gen_set_label(other);
    return done;
}

static void gen_store_i64(DisasContext *s, TCGv_i64 val, TCGv_i64 addr,
                          int mmu_idx, MemOp memop)
{
    TCGLabel *done = gen_store_beside_tags(s, val, NULL, addr, mmu_idx, memop);

    tcg_gen_qemu_st_i64(val, addr, mmu_idx, memop);
    if (done) {
        gen_set_label(done);
    }
}

static void gen_store_i128(DisasContext *s, TCGv_i128 val, TCGv_i64 addr,
                           MemOp memop)
{
    int mmu_idx = get_mem_index(s);
    TCGLabel *done = gen_store_beside_tags(
        s, TCGV128_LOW(val), TCGV128_HIGH(val), addr, mmu_idx, memop);

    tcg_gen_qemu_st_i128(val, addr, mmu_idx, memop);
    if (done) {
        gen_set_label(done);
    }
}
