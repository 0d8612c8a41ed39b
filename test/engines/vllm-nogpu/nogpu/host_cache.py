from vllm.distributed.kv_transfer.kv_connector.v1.offloading.common import (
    OffloadingConnectorMetadata,
    OffloadingWorkerMetadata,
)
from vllm.v1.outputs import KVConnectorOutput


def finish_transfers(jobs: OffloadingConnectorMetadata | None) -> KVConnectorOutput | None:
    """Reports a step's copies to and from the host cache as done. There are no tensors to copy."""
    if jobs is None:
        return None
    done = OffloadingWorkerMetadata(completed_jobs=dict.fromkeys([*jobs.load_jobs, *jobs.store_jobs], 1))
    loaded = {job.req_id for job in jobs.load_jobs.values() if not job.sync}
    return KVConnectorOutput(finished_recving=loaded, kv_connector_worker_meta=done)
