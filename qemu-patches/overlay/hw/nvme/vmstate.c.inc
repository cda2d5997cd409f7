/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The saved state of a controller and its namespaces. I/O has been drained by
 * then, so a request is either waiting for an event or for room to complete.
 */
#include "migration/qemu-file-types.h"

/* Why this controller's state cannot be saved, or NULL. */
static const char *nvme_unsaved_feature(NvmeCtrl *n)
{
    if (n->params.cmb_size_mb || n->pmr.dev) {
        return "memory of its own";
    }
    if (n->params.sriov_max_vfs) {
        return "virtual functions";
    }
    return n->subsys ? "a subsystem that may be shared" : NULL;
}

static bool nvme_block_migration(NvmeCtrl *n, Error **errp)
{
    const char *feature = nvme_unsaved_feature(n);

    if (!feature) {
        return true;
    }
    error_setg(&n->migration_blocker, "an NVMe controller has %s", feature);
    return !migrate_add_blocker(&n->migration_blocker, errp);
}

static void nvme_put_request(QEMUFile *f, NvmeRequest *req)
{
    qemu_put_be16(f, req->sq->sqid);
    qemu_put_be16(f, req->status);
    qemu_put_buffer(f, (uint8_t *)&req->cmd, sizeof(req->cmd));
    qemu_put_buffer(f, (uint8_t *)&req->cqe, sizeof(req->cqe));
}

/* Takes it off its queue's list of free requests. */
static NvmeRequest *nvme_get_request(QEMUFile *f, NvmeCtrl *n)
{
    uint16_t sqid = qemu_get_be16(f);
    NvmeRequest *req;

    if (nvme_check_sqid(n, sqid) || QTAILQ_EMPTY(&n->sq[sqid]->req_list)) {
        return NULL;
    }
    req = QTAILQ_FIRST(&n->sq[sqid]->req_list);
    QTAILQ_REMOVE(&n->sq[sqid]->req_list, req, entry);
    req->status = qemu_get_be16(f);
    qemu_get_buffer(f, (uint8_t *)&req->cmd, sizeof(req->cmd));
    qemu_get_buffer(f, (uint8_t *)&req->cqe, sizeof(req->cqe));
    return req;
}

static void nvme_put_cq(QEMUFile *f, NvmeCQueue *cq)
{
    qemu_put_be64(f, cq->dma_addr);
    qemu_put_be16(f, cq->vector);
    qemu_put_be16(f, cq->size);
    qemu_put_be16(f, cq->irq_enabled);
    qemu_put_be32(f, cq->head);
    qemu_put_be32(f, cq->tail);
    qemu_put_byte(f, cq->phase);
}

static bool nvme_get_cq(QEMUFile *f, NvmeCtrl *n, uint16_t id)
{
    uint64_t dma_addr = qemu_get_be64(f);
    uint16_t vector = qemu_get_be16(f);
    uint16_t size = qemu_get_be16(f);
    uint16_t irq_enabled = qemu_get_be16(f);
    NvmeCQueue *cq;

    if (irq_enabled && vector >= n->conf_msix_qsize) {
        return false;
    }
    cq = id ? g_new0(NvmeCQueue, 1) : &n->admin_cq;
    nvme_init_cq(cq, n, dma_addr, id, vector, size, irq_enabled);
    cq->head = qemu_get_be32(f);
    cq->tail = qemu_get_be32(f);
    cq->phase = qemu_get_byte(f);
    return true;
}

static void nvme_put_sq(QEMUFile *f, NvmeSQueue *sq)
{
    qemu_put_be64(f, sq->dma_addr);
    qemu_put_be16(f, sq->cqid);
    qemu_put_be16(f, sq->size);
    qemu_put_be32(f, sq->head);
    qemu_put_be32(f, sq->tail);
}

static bool nvme_get_sq(QEMUFile *f, NvmeCtrl *n, uint16_t id)
{
    uint64_t dma_addr = qemu_get_be64(f);
    uint16_t cqid = qemu_get_be16(f);
    uint16_t size = qemu_get_be16(f);
    NvmeSQueue *sq;

    if (nvme_check_cqid(n, cqid)) {
        return false;
    }
    sq = id ? g_new0(NvmeSQueue, 1) : &n->admin_sq;
    nvme_init_sq(sq, n, dma_addr, id, cqid, size);
    sq->head = qemu_get_be32(f);
    sq->tail = qemu_get_be32(f);
    if (!nvme_sq_empty(sq)) {
        qemu_bh_schedule(sq->bh);
    }
    return true;
}

/* In each list, a true byte comes before an element and a false one ends it. */
static bool nvme_put_flag(QEMUFile *f, bool flag)
{
    qemu_put_byte(f, flag);
    return flag;
}

static int nvme_put_queues(QEMUFile *f, void *opaque, size_t size,
                           const VMStateField *field, JSONWriter *vmdesc)
{
    NvmeCtrl *n = opaque;
    unsigned outstanding = 0;
    NvmeAsyncEvent *event;
    NvmeRequest *req;

    for (unsigned id = 0; id <= n->params.max_ioqpairs; id++) {
        if (nvme_put_flag(f, n->cq[id])) {
            nvme_put_cq(f, n->cq[id]);
        }
    }
    for (unsigned id = 0; id <= n->params.max_ioqpairs; id++) {
        if (nvme_put_flag(f, n->sq[id])) {
            nvme_put_sq(f, n->sq[id]);
            QTAILQ_FOREACH(req, &n->sq[id]->out_req_list, entry) {
                outstanding++;
            }
        }
    }
    if (outstanding != n->outstanding_aers) {
        return -EBUSY;
    }
    for (unsigned i = 0; nvme_put_flag(f, i < n->outstanding_aers); i++) {
        nvme_put_request(f, n->aer_reqs[i]);
    }
    for (unsigned id = 0; id <= n->params.max_ioqpairs; id++) {
        for (req = n->cq[id] ? QTAILQ_FIRST(&n->cq[id]->req_list) : NULL; req;
             req = QTAILQ_NEXT(req, entry)) {
            nvme_put_flag(f, true);
            nvme_put_request(f, req);
        }
    }
    nvme_put_flag(f, false);
    for (event = QTAILQ_FIRST(&n->aer_queue); nvme_put_flag(f, event);
         event = QTAILQ_NEXT(event, entry)) {
        qemu_put_buffer(f, (uint8_t *)&event->result, sizeof(event->result));
    }
    return 0;
}

static int nvme_get_queues(QEMUFile *f, void *opaque, size_t size,
                           const VMStateField *field)
{
    NvmeCtrl *n = opaque;
    NvmeRequest *req;

    for (unsigned id = 0; id <= n->params.max_ioqpairs; id++) {
        if (qemu_get_byte(f) && !nvme_get_cq(f, n, id)) {
            return -EINVAL;
        }
    }
    for (unsigned id = 0; id <= n->params.max_ioqpairs; id++) {
        if (qemu_get_byte(f) && !nvme_get_sq(f, n, id)) {
            return -EINVAL;
        }
    }
    while (qemu_get_byte(f)) {
        req = nvme_get_request(f, n);
        if (!req || n->outstanding_aers > n->params.aerl) {
            return -EINVAL;
        }
        QTAILQ_INSERT_TAIL(&req->sq->out_req_list, req, entry);
        n->aer_reqs[n->outstanding_aers++] = req;
    }
    while (qemu_get_byte(f)) {
        req = nvme_get_request(f, n);
        if (!req) {
            return -EINVAL;
        }
        QTAILQ_INSERT_TAIL(&n->cq[req->sq->cqid]->req_list, req, entry);
        qemu_bh_schedule(n->cq[req->sq->cqid]->bh);
    }
    while (qemu_get_byte(f)) {
        NvmeAsyncEvent *event = g_new0(NvmeAsyncEvent, 1);

        qemu_get_buffer(f, (uint8_t *)&event->result, sizeof(event->result));
        QTAILQ_INSERT_TAIL(&n->aer_queue, event, entry);
        n->aer_queued++;
    }
    return 0;
}

/* What admin commands can change: the format, features, and the attachment. */
static int nvme_put_namespaces(QEMUFile *f, void *opaque, size_t size,
                               const VMStateField *field, JSONWriter *vmdesc)
{
    NvmeCtrl *n = opaque;

    for (uint32_t nsid = 1; nsid <= NVME_MAX_NAMESPACES; nsid++) {
        NvmeNamespace *ns = nvme_subsys_ns(n->subsys, nsid);

        if (ns) {
            qemu_put_buffer(f, (uint8_t *)&ns->id_ns, sizeof(ns->id_ns));
            qemu_put_be32(f, ns->features.err_rec);
            qemu_put_byte(f, blk_enable_write_cache(ns->blkconf.blk));
            qemu_put_be32(f, ns->attached);
            nvme_put_flag(f, nvme_ns(n, nsid));
        }
    }
    return 0;
}

static int nvme_get_namespaces(QEMUFile *f, void *opaque, size_t size,
                               const VMStateField *field)
{
    NvmeCtrl *n = opaque;

    for (uint32_t nsid = 1; nsid <= NVME_MAX_NAMESPACES; nsid++) {
        NvmeNamespace *ns = nvme_subsys_ns(n->subsys, nsid);

        if (ns) {
            qemu_get_buffer(f, (uint8_t *)&ns->id_ns, sizeof(ns->id_ns));
            ns->features.err_rec = qemu_get_be32(f);
            blk_set_enable_write_cache(ns->blkconf.blk, qemu_get_byte(f));
            ns->attached = qemu_get_be32(f);
            n->namespaces[nsid] = qemu_get_byte(f) ? ns : NULL;
            ns->status = 0;
            nvme_ns_init_format(ns);
        }
    }
    return 0;
}

static int nvme_pre_load(void *opaque)
{
    nvme_ctrl_reset(opaque, NVME_RESET_CONTROLLER);
    return 0;
}

static int nvme_post_load(void *opaque, int version_id)
{
    NvmeCtrl *n = opaque;
    uint32_t atomic_blocks =
        le16_to_cpu(n->dn ? n->id_ctrl.awupf : n->id_ctrl.awun) + 1;

    n->atomic.atomic_max_write_size = atomic_blocks;
    n->atomic.atomic_writes = atomic_blocks > 1;
    return 0;
}

#define VMSTATE_NVME_BYTES(field) \
    VMSTATE_BUFFER_UNSAFE(field, NvmeCtrl, 0, sizeof_field(NvmeCtrl, field))

#define VMSTATE_NVME_PART(part)         \
    {                                   \
        .name = #part,                  \
        .flags = VMS_SINGLE,            \
        .info =                         \
            &(const VMStateInfo){       \
                .name = "nvme " #part,  \
                .get = nvme_get_##part, \
                .put = nvme_put_##part, \
            },                          \
    }

static const VMStateDescription nvme_vmstate = {
    .name = "nvme",
    .version_id = 1,
    .minimum_version_id = 1,
    .pre_load = nvme_pre_load,
    .post_load = nvme_post_load,
    .fields =
        (const VMStateField[]){
            VMSTATE_PCI_DEVICE(parent_obj, NvmeCtrl),
            VMSTATE_MSIX(parent_obj, NvmeCtrl),
            VMSTATE_NVME_BYTES(bar),
            VMSTATE_BOOL(qs_created, NvmeCtrl),
            VMSTATE_UINT32(page_size, NvmeCtrl),
            VMSTATE_UINT16(page_bits, NvmeCtrl),
            VMSTATE_UINT16(max_prp_ents, NvmeCtrl),
            VMSTATE_UINT32(irq_status, NvmeCtrl),
            VMSTATE_INT32(cq_pending, NvmeCtrl),
            VMSTATE_UINT64(host_timestamp, NvmeCtrl),
            VMSTATE_UINT64(timestamp_set_qemu_clock_ms, NvmeCtrl),
            VMSTATE_UINT64(starttime_ms, NvmeCtrl),
            VMSTATE_UINT16(temperature, NvmeCtrl),
            VMSTATE_UINT8(smart_critical_warning, NvmeCtrl),
            VMSTATE_UINT64(dbbuf_dbs, NvmeCtrl),
            VMSTATE_UINT64(dbbuf_eis, NvmeCtrl),
            VMSTATE_BOOL(dbbuf_enabled, NvmeCtrl),
            VMSTATE_UINT8(aer_mask, NvmeCtrl),
            VMSTATE_UINT32(dmrsl, NvmeCtrl),
            VMSTATE_UINT32(dn, NvmeCtrl),
            VMSTATE_NVME_BYTES(changed_nsids),
            VMSTATE_UINT16(features.temp_thresh_hi, NvmeCtrl),
            VMSTATE_UINT16(features.temp_thresh_low, NvmeCtrl),
            VMSTATE_UINT32(features.async_config, NvmeCtrl),
            VMSTATE_NVME_BYTES(features.hbs),
            VMSTATE_NVME_PART(namespaces),
            VMSTATE_NVME_PART(queues),
            VMSTATE_END_OF_LIST() },
};
