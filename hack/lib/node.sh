# A real node for the control plane in $dir: containerd and a kubelet, sealed off from the machine
# by PID, mount, network, UTS and cgroup namespaces. Sourced after control-plane.sh. Needs root.
# shellcheck shell=bash disable=SC2154,SC2034

node="node-1"
# The API server takes the address and port of the `kubernetes` Service.
address=10.96.0.1
port=443
disabled_admission=TaintNodesByCondition
controllers+=,endpointslice
pod_range=10.244.0.0/24

# Prints a line for each cgroup hierarchy: its mount point, and where our cgroup goes in it.
cgroup_homes() {
  local mount controllers path
  if [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then
    # A version 2 cgroup that holds processes cannot hand controllers down, so not under our own.
    echo /sys/fs/cgroup /sys/fs/cgroup
    return
  fi
  while IFS=: read -r _ controllers path; do
    mount=/sys/fs/cgroup/${controllers#name=}
    [[ -n $controllers ]] || mount=/sys/fs/cgroup/unified
    if [[ -d $mount$path ]]; then echo "$mount $mount${path%/}"; fi
  done </proc/self/cgroup
}

join_cgroups() {
  local mount home setting
  while read -r mount home; do
    mkdir "$home/$cgroup"
    for setting in cpuset.cpus cpuset.mems; do
      if [[ -f $home/$setting ]]; then cat "$home/$setting" >"$home/$cgroup/$setting"; fi
    done
    echo "$BASHPID" >"$home/$cgroup/cgroup.procs"
  done <"$dir/cgroups"
}

remove_cgroups() {
  local mount home
  while read -r mount home; do
    [[ ! -d $home/$cgroup ]] || find "$home/$cgroup" -depth -type d -delete 2>/dev/null || return 1
  done <"$dir/cgroups"
}

# in_namespaces COMMAND...: runs it as the first process of new namespaces. When it ends, the kernel
# ends every other process there and drops the mounts and links. Only cgroups need remove_cgroups.
in_namespaces() {
  cgroup=${dir##*/}
  cgroup_homes >"$dir/cgroups"
  (
    join_cgroups
    exec unshare --pid --fork --kill-child --mount-proc --net --uts --ipc --cgroup "$@"
  ) <&0 &
  wait $!
}

leave_namespaces() {
  if [[ -n ${cgroup:-} ]]; then
    jobs -pr | xargs --no-run-if-empty kill -9
    eventually 60 remove_cgroups || die "could not remove the cgroups named $cgroup"
  fi
}

# Mounted anew inside the cgroup namespace, each hierarchy shows only our part.
mount_cgroups() {
  local mount name
  umount --recursive /sys/fs/cgroup 2>/dev/null || umount --lazy /sys/fs/cgroup
  if [[ $(<"$dir/cgroups") == "/sys/fs/cgroup "* ]]; then
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    mkdir /sys/fs/cgroup/node
    while read -r name; do echo "$name" >/sys/fs/cgroup/node/cgroup.procs || true; done </sys/fs/cgroup/cgroup.procs
    sed 's/[^ ]\+/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
    return
  fi
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while read -r mount _; do
    name=${mount##*/}
    mkdir "$mount"
    case $name in
      unified) mount -t cgroup2 cgroup2 "$mount" ;;
      systemd) mount -t cgroup -o none,name=systemd cgroup "$mount" ;;
      *) mount -t cgroup -o "$name" cgroup "$mount" ;;
    esac
  done <"$dir/cgroups"
}

# The kubelet would write these machine-wide settings. It finds private files that already agree.
shield_kernel_settings() {
  local setting file
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp -p /run)
    echo "${setting#*=}" >"$file"
    mount --bind "$file" "/proc/sys/${setting%=*}"
  done
}

prepare_namespaces() {
  local folder
  mount --make-rshared /
  for folder in /run /var/lib /var/log; do mount -t tmpfs tmpfs "$folder"; done
  mount_cgroups
  shield_kernel_settings
  hostname "$node"
  ip link set lo up
  ip link add node0 type veth peer name node1
  ip address add "$address/24" dev node0
  ip link set node0 up
  ip link set node1 up
}

start_containerd() {
  local plugins=/usr/lib/cni
  [[ -d $plugins ]] || plugins=/opt/cni/bin
  mkdir "$dir/cni"
  cat >"$dir/cni/bridge.conflist" <<END
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "isDefaultGateway": true,
  "ipam": {"type": "host-local", "subnet": "$pod_range"}}]}
END
  cat >"$dir/containerd.toml" <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "docker.io/library/engine:static"
  restrict_oom_score_adj = true
  disable_apparmor = true
  cni = {bin_dir = "$plugins", conf_dir = "$dir/cni"}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes]
  runc = {runtime_type = "io.containerd.runc.v2"}
  nvidia = {runtime_type = "io.containerd.runc.v2", options = {BinaryName = "$root/hack/scenarios/nvidia_runtime.py"}}
END
  start_daemon containerd --config "$dir/containerd.toml"
  eventually 60 test -S /run/containerd/containerd.sock || die_with_log containerd
}

import_image() { ctr --namespace k8s.io images import "$1" >/dev/null; }

import_engine_images() {
  local image
  for image in static glibc; do
    python -m images "$image" "$(image_architecture)" | import_image -
  done
}

# A node stays Ready while its kubelet restarts, so this asks the kubelet itself.
kubelet_is_serving() { curl --silent --fail --noproxy '*' --output /dev/null http://127.0.0.1:10248/healthz; }

node_is_ready() { kubectl wait --for condition=Ready "node/$node" --timeout 5s &>/dev/null; }

# start_kubelet [SETTING...]: each is a further line of its configuration.
# shellcheck disable=SC2120
start_kubelet() {
  cat >"$dir/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
makeIPTablesUtilChains: false
oomScoreAdj: 0
failSwapOn: false
resolvConf: ""
volumePluginDir: /var/lib/kubelet/volume-plugins
evictionHard: {memory.available: 1Mi}
nodeStatusUpdateFrequency: 1s
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
$(printf '%s\n' "$@")
END
  start_daemon kubelet --config "$dir/kubelet.yaml" --kubeconfig "$dir/kubeconfig" \
    --node-ip "$address"
  eventually 120 kubelet_is_serving || die_with_log kubelet
  eventually 120 node_is_ready || die_with_log kubelet
}

# Its conntrack settings would reach the whole machine, and 0 leaves each alone.
start_kube_proxy() {
  # That Service has no endpoints here, and kube-proxy would reject its traffic.
  kubectl label service kubernetes service.kubernetes.io/service-proxy-name=none >/dev/null
  start_daemon kube-proxy --kubeconfig "$dir/kubeconfig" --masquerade-all --oom-score-adj 0 \
    --iptables-min-sync-period 0 --iptables-localhost-nodeports=false --conntrack-max-per-core 0 \
    --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
  eventually 60 grep -qs 'Caches are synced' "$dir/kube-proxy.log" || die_with_log kube-proxy
}

node_has_devices() {
  local offered
  offered=$(kubectl get "node/$node" --output 'jsonpath={.status.allocatable}')
  [[ $offered == *amd.com/gpu*nvidia.com/gpu*rdma/ib*rdma/own* && $offered != *'/'+([a-z])'":"0"'* ]]
}

start_device_plugin() {
  start_daemon python -m device_plugin "$dir/machine"
  eventually 60 grep -qs Registered "$dir/python.log" || die_with_log python
  eventually 60 node_has_devices || die_with_log python
}

start_cluster_with_node() {
  export KUBECONFIG=$dir/kubeconfig
  prepare_namespaces
  start_containerd
  start_control_plane
  start_controllers
  start_daemon kube-scheduler --kubeconfig "$dir/kubeconfig" --secure-port 0 --leader-elect=false
  import_engine_images
  start_kubelet
  start_kube_proxy
  python -m machines "$dir/machine"
  start_device_plugin
}
