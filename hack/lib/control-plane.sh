# A throw-away Kubernetes control plane whose files all lie in the folder $dir.
# Sourced after common.sh, by the scripts that need a cluster.
# shellcheck shell=bash disable=SC2154

operator_user=system:serviceaccount:rankwire-system:rankwire
address=127.0.0.1
port= # empty: any free one
feature_gates=()
service_range=10.96.0.0/24
# No controller watches nodes, so none would lift the not-ready taint. Without the ServiceAccount
# plugin, a pod can be created in the same instant as its namespace.
disabled_admission=TaintNodesByCondition,ServiceAccount
controllers=statefulset,deployment,replicaset,namespace,garbagecollector,serviceaccount
controllers+=,clusterrole-aggregation,root-ca-cert-publisher,resourcequota,disruption

# start_daemon NAME ARG...: runs a program in a process group of its own, with a log and a pid file.
start_daemon() {
  local name=$1
  shift
  (
    cd "$dir" || exit
    set -m
    nohup "$name" "$@" </dev/null >"$name.log" 2>&1 &
    echo $! >"$name.pid"
  )
}

# Every daemon has $dir among its arguments, which tells it from a process that reuses its id.
is_running() {
  [[ -f $dir/$1.pid && $(ps -ww -o args= -p "$(<"$dir/$1.pid")") == *"$dir/"* ]]
}

is_stopped() { ! is_running "$1"; }

stop_daemon() {
  if is_running "$1"; then
    kill -9 "$(<"$dir/$1.pid")"
    eventually 30 is_stopped "$1"
  fi
  rm -f "$dir/$1.pid"
}

die_with_log() {
  tail -n 20 "$dir/$1.log" >&2
  die "$1 did not become ready; its log is $dir/$1.log"
}

write_credentials() {
  openssl ecparam -name prime256v1 -genkey -noout -out "$dir/serving.key"
  openssl ecparam -name prime256v1 -genkey -noout -out "$dir/service-account.key"
  openssl req -x509 -new -key "$dir/serving.key" -days 30 -subj /CN=rankwire-test \
    -addext "subjectAltName=IP:$address" -out "$dir/ca.crt"
  cat >"$dir/tokens.csv" <<END
$(openssl rand -hex 16),admin,admin,system:masters
$(openssl rand -hex 16),$operator_user,operator,"system:serviceaccounts,system:serviceaccounts:rankwire-system"
END
  cat >"$dir/audit-policy.yaml" <<END
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  # Asking for one's own rights is a create that stores nothing.
  - level: None
    resources: [{group: authorization.k8s.io}]
  - level: Metadata
    users: ["$operator_user"]
    verbs: [create, update, patch, delete, deletecollection]
END
}

token_of() { awk -F, -v user="$1" '$2 == user { print $1 }' "$dir/tokens.csv"; }

write_kubeconfig() {
  cat >"$2" <<END
apiVersion: v1
kind: Config
current-context: rankwire-test
contexts:
  - name: rankwire-test
    context: {cluster: rankwire-test, user: rankwire-test}
clusters:
  - name: rankwire-test
    cluster:
      server: https://$address:$port
      certificate-authority-data: $(openssl base64 -A -in "$dir/ca.crt")
users:
  - name: rankwire-test
    user: {token: "$(token_of "$1")"}
END
}

# etcd has no authentication, so it listens on socket files in $dir. It wants them named host:port.
start_etcd() {
  start_daemon etcd --data-dir "$dir/etcd" --unsafe-no-fsync --quota-backend-bytes 8589934592 \
    --listen-client-urls unix://etcd:1 --advertise-client-urls unix://etcd:1 \
    --listen-peer-urls unix://etcd:2 --initial-advertise-peer-urls unix://etcd:2 \
    --initial-cluster default=unix://etcd:2 --heartbeat-interval 10 --election-timeout 100
  eventually 60 test -S "$dir/etcd:1" || die_with_log etcd
}

api_get() {
  curl --silent --fail --noproxy '*' --max-time 5 --output /dev/null --cacert "$dir/ca.crt" \
    --header "Authorization: Bearer $(token_of admin)" "https://$address:$port$1"
}

apiserver_is_serving() { grep -qs 'Serving securely' "$dir/kube-apiserver.log"; }

apiserver_has_settled() {
  apiserver_is_serving || grep -qs '^Error: \|"command failed"' "$dir/kube-apiserver.log"
}

# Fails only when the port is taken.
start_apiserver() {
  rm -f "$dir/kube-apiserver.log"
  start_daemon kube-apiserver --etcd-servers unix://etcd:1 \
    --bind-address "$address" --advertise-address "$address" --secure-port "$port" \
    --tls-cert-file "$dir/ca.crt" --tls-private-key-file "$dir/serving.key" \
    --token-auth-file "$dir/tokens.csv" --authorization-mode RBAC --allow-privileged \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file "$dir/service-account.key" \
    --service-account-signing-key-file "$dir/service-account.key" \
    --service-cluster-ip-range "$service_range" --endpoint-reconciler-type none \
    --disable-admission-plugins "$disabled_admission" \
    --kubelet-preferred-address-types InternalIP \
    --audit-policy-file "$dir/audit-policy.yaml" --audit-log-path "$dir/audit.log" \
    --audit-log-maxsize 100000 "${feature_gates[@]}"
  eventually 180 apiserver_has_settled || true
  if ! apiserver_is_serving; then
    grep -q 'address already in use' "$dir/kube-apiserver.log" || die_with_log kube-apiserver
    return 1
  fi
  eventually 180 api_get /readyz || die_with_log kube-apiserver
  eventually 60 api_get /api/v1/namespaces/default || die_with_log kube-apiserver
}

# The ports lie below the ephemeral range, so no client takes ours during a restart.
start_apiserver_on_free_port() {
  for _ in {1..10}; do
    port=$((20000 + RANDOM % 12000))
    if start_apiserver; then return; fi
  done
  die_with_log kube-apiserver
}

start_controllers() {
  start_daemon kube-controller-manager --kubeconfig "$dir/kubeconfig" --secure-port 0 \
    --leader-elect=false --controllers "$controllers" --root-ca-file "$dir/ca.crt" \
    --kube-api-qps 100000 --kube-api-burst 100000 "${feature_gates[@]}"
  eventually 180 api_get /api/v1/namespaces/default/serviceaccounts/default ||
    die_with_log kube-controller-manager
}

start_control_plane() {
  rm -rf "$dir/etcd" "$dir"/etcd:[12] "$dir/audit.log"
  (umask 077 && write_credentials)
  start_etcd
  if [[ -z $port ]]; then
    start_apiserver_on_free_port
  else
    start_apiserver || die_with_log kube-apiserver
  fi
  echo "$port" >"$dir/port"
  (
    umask 077
    write_kubeconfig admin "$dir/kubeconfig"
    write_kubeconfig "$operator_user" "$dir/operator.kubeconfig"
  )
}

install_crds_and_rbac() {
  kubectl apply --server-side --filename "$root/crds" \
    --filename "$root/deploy/kustomize/namespace.yaml" \
    --filename "$root/deploy/kustomize/rbac.yaml" >/dev/null
  # A new CRD has no conditions at first, which kubectl takes for an error.
  eventually 60 kubectl wait --for condition=Established --filename "$root/crds" &>/dev/null
}

stop_control_plane() {
  stop_daemon rankwire
  stop_daemon kube-controller-manager
  stop_daemon kube-apiserver
  stop_daemon etcd
  if [[ -f $dir/tokens.csv ]]; then rm -rf "$dir/etcd" "$dir"/etcd:[12]; fi
}
