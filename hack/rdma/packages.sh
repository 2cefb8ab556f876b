# What the guests are made of. Sourced by hack/e2e-rdma. Nothing is installed on the host, and
# nothing needs root.
# shellcheck shell=bash

init=$(realpath "$(dirname "${BASH_SOURCE[0]}")/init")

# Debian's mirrors keep only the last fix of each package, so the pin is the release and the
# upstream version. The guest's kernel is the one that linux-image-amd64 names.
debian_release=bookworm
debian_kernel='linux-image-amd64=6.1.*'
debian_packages=(
  'qemu-system-x86=1:7.2+*' 'openjdk-17-jre-headless=17.*' 'busybox-static=1:1.35.*'
  'iproute2=6.1.*' 'kmod=30+*' 'tcc=0.9.27*' 'libc6-dev=2.36-*' 'dash=0.5.*'
)
debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg

conda_packages=(
  ucc=1.8.0 ucx=1.22.0 rdma-core=65.0 python=3.12 pip libcurl=8.23.0 libnuma=2.0.18
)
wheels=(mooncake-transfer-engine-non-cuda==0.3.13.post1 sglang==1.0.1 nixl-cu12==1.5.2 numpy==2.3.5)

# unpacked FOLDER PROGRAM ARGUMENT...: runs one of Debian's programs on the host.
unpacked() {
  local libraries=$1/lib/x86_64-linux-gnu
  "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries:$1/usr/lib/x86_64-linux-gnu" \
    "$1/$2" "${@:3}"
}

# apt gets a state of its own in which nothing is installed, so it fetches every dependency.
unpack_debian() (
  local into=$1 state=$1.apt mirror kernel archive
  mkdir -p "$state"/{lists,archives}/partial "$state/none" "$into"/{dev,proc,sys,run,tmp,shared}
  cd "$state/archives" || exit
  # shellcheck disable=SC2016
  mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}
  [[ -n $mirror ]] || die "apt knows no Debian mirror; run apt-get update, or set DEBIAN_MIRROR"
  echo "deb [arch=amd64 signed-by=$debian_keyring] $mirror $debian_release main" >"$state/sources.list"
  local options=(
    -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts="$state/none"
    -o Dir::Etc::PreferencesParts="$state/none" -o Dir::State::Lists="$state/lists"
    -o Dir::State::Status=/dev/null -o Dir::Cache="$state" -o Debug::NoLocking=true
    -o Acquire::Retries=3
  )
  apt-get "${options[@]}" update --error-on=any
  apt-get "${options[@]}" install --yes --download-only --no-install-recommends \
    "${debian_packages[@]}"
  kernel=$(apt-cache "${options[@]}" depends "$debian_kernel" | awk '/Depends:/ {print $2}')
  apt-get "${options[@]}" download "$kernel"
  for archive in ./*.deb; do dpkg-deb --extract "$archive" "$into"; done
  rm -r "$state"
  echo '127.0.0.1 localhost' >"$into/etc/hosts"
)

# The initramfs holds what it takes to mount the rest from the host.
make_initramfs() (
  local debian=$1 folder=$2.files version module
  version=$(ls "$debian/lib/modules")
  mkdir -p "$folder"/{bin,modules,root}
  cd "$folder" || exit
  cp "$debian/bin/busybox" bin
  cp "$init" .
  # kmod acts as the program that it is called by.
  ln -s kmod "$debian/bin/depmod"
  ln -s kmod "$debian/bin/modprobe"
  unpacked "$debian" bin/depmod --basedir "$debian" "$version"
  unpacked "$debian" bin/modprobe --dirname "$debian" --set-version "$version" --show-depends \
    --all virtio_pci 9pnet_virtio 9p | sed -n 's/^insmod \(.*\.ko\).*/\1/p' | awk '!seen[$0]++' |
    while read -r module; do
      cp "$module" modules
      echo "${module##*/}"
    done >order
  find . | bin/busybox cpio -o -H newc >"$2"
  rm -r "$folder"
)

build_packages() {
  local into=$1 conda=$2
  unpack_debian "$into/debian"
  make_initramfs "$into/debian" "$into/initramfs"
  # The environment cannot be moved, so the guests mount it where the host has it.
  mkdir -p "$into/debian$into/env"
  "$conda" create --yes --quiet --prefix "$into/env" --override-channels --channel conda-forge \
    "${conda_packages[@]}"
  "$into/env/bin/python" -m pip install --no-deps --no-compile --only-binary :all: \
    --platform manylinux_2_28_x86_64 --platform manylinux_2_34_x86_64 \
    --target "$into/env/wheels" "${wheels[@]}"
  # The guests cannot write here, and would compile these again in every rank.
  "$into/env/bin/python" -m compileall -q "$into"/env/wheels/{numpy,nixl_cu12,mooncake} \
    "$into"/env/wheels/sglang/srt/{environ.py,mem_cache,distributed,utils}
  # NIXL's wheel has a libibverbs of its own, without the driver for Soft-RoCE.
  ln -sf "$into/env/lib/libibverbs.so.1" "$into"/env/wheels/nixl_cu12.libs/libibverbs-*
}

# Prints the folder of the packages, which it fills on first use.
packages() {
  local cache=${XDG_CACHE_HOME:-$HOME/.cache}/rankwire/rdma key folder conda
  key=$(cat "${BASH_SOURCE[0]}" "$init" | cksum)
  folder=$cache/${key%% *}
  mkdir -p "$cache"
  exec 9>"$cache/lock"
  flock 9
  if [[ ! -e $folder/complete ]]; then
    [[ $(type -P apt-get) && -r $debian_keyring ]] ||
      die "the guests are made of Debian's packages. Install apt and debian-archive-keyring."
    conda=$(type -P micromamba || type -P mamba || type -P conda) ||
      die "UCC comes from conda-forge. Install micromamba, mamba or conda."
    echo "Fetching the guests' packages into $folder" >&2
    rm -rf "$folder"
    mkdir "$folder"
    # As a job, so that the first failure stops it; in a condition, bash would carry on.
    (set -e; build_packages "$folder" "$conda") >"$folder/log" 2>&1 </dev/null &
    wait $! || {
      tail -n 20 "$folder/log" >&2
      die "the guests' packages could not be fetched. The whole log is $folder/log."
    }
    touch "$folder/complete"
  fi
  echo "$folder"
}
