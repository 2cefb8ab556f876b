/* As much of UCC and of the verbs as libraries.py needs, which loads this through ctypes. */
#include <string.h>
#include <unistd.h>

#include <infiniband/verbs.h>
#include <ucc/api/ucc.h>

#define TRY(call)                       \
  do {                                  \
    ucc_status_t status = (call);       \
    if (status < UCC_OK) return status; \
  } while (0)

typedef ucc_status_t (*allgather)(void *mine, void *all, size_t size, void *info, void **request);

static ucc_context_h context;
static ucc_team_h team;

/* The caller's allgather blocks, so every request is complete. */
static ucc_status_t complete(void *request) { return UCC_OK; }

void progress(void) {
  if (context) ucc_context_progress(context);
}

/* The ranks share one emulated CPU, so none may spin. */
static void yield(void) {
  progress();
  usleep(1000);
}

int join(int rank, int size, allgather gather) {
  ucc_oob_coll_t out_of_band = {gather, complete, complete, NULL, size, rank};
  ucc_lib_params_t library_params = {.mask = UCC_LIB_PARAM_FIELD_THREAD_MODE};
  ucc_context_params_t context_params = {.mask = UCC_CONTEXT_PARAM_FIELD_OOB, .oob = out_of_band};
  ucc_team_params_t team_params = {
      .mask = UCC_TEAM_PARAM_FIELD_OOB | UCC_TEAM_PARAM_FIELD_EP | UCC_TEAM_PARAM_FIELD_EP_RANGE,
      .oob = out_of_band,
      .ep = rank,
      .ep_range = UCC_COLLECTIVE_EP_RANGE_CONTIG};
  ucc_lib_config_h library_config;
  ucc_context_config_h context_config;
  ucc_lib_h library;
  ucc_context_h created;
  ucc_status_t state;

  TRY(ucc_lib_config_read(NULL, NULL, &library_config));
  TRY(ucc_init(&library_params, library_config, &library));
  TRY(ucc_context_config_read(library, NULL, &context_config));
  TRY(ucc_context_create(library, &context_params, context_config, &created));
  context = created;
  TRY(ucc_team_create_post(&context, 1, &team_params, &team));
  while ((state = ucc_team_create_test(team)) == UCC_INPROGRESS) yield();
  return state;
}

/* Each array has an entry for each rank, in bytes. */
int alltoallv(void *source, void *send_counts, void *target, void *receive_counts, void *offsets) {
  ucc_coll_args_t arguments = {.coll_type = UCC_COLL_TYPE_ALLTOALLV};
  ucc_coll_req_h request;
  ucc_status_t state;

  arguments.src.info_v = (ucc_coll_buffer_info_v_t){
      source, send_counts, offsets, UCC_DT_INT8, UCC_MEMORY_TYPE_HOST};
  arguments.dst.info_v = (ucc_coll_buffer_info_v_t){
      target, receive_counts, offsets, UCC_DT_INT8, UCC_MEMORY_TYPE_HOST};
  TRY(ucc_collective_init(&arguments, &request, team));
  TRY(ucc_collective_post(request));
  while ((state = ucc_collective_test(request)) > UCC_OK) yield();
  TRY(state);
  return ucc_collective_finalize(request);
}

/* How every RoCE connection begins: the kernel asks for the peer, from the GID's interface. */
int resolve(const char *nic, int gid_index, const union ibv_gid *peer) {
  struct ibv_ah_attr address = {
      .is_global = 1, .port_num = 1, .grh = {.sgid_index = gid_index, .hop_limit = 64}};
  struct ibv_device **device = ibv_get_device_list(NULL);

  address.grh.dgid = *peer;
  while (*device && strcmp(ibv_get_device_name(*device), nic)) device++;
  return *device && ibv_create_ah(ibv_alloc_pd(ibv_open_device(*device)), &address) ? 0 : -1;
}
