# Usage, in a guest: sh node.sh ENVIRONMENT
# Turns a guest that has just booted into a GPU node with five Soft-RoCE NICs and no addresses.
# shellcheck shell=sh

environment=$1
# Under /tmp, the guest's own /tmp hides the folder that was made for it.
mkdir -p "$environment"
mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000,ro,cache=loose env "$environment"
# The shared folder is not cached, which makes it slow to run anything from.
cp -r /shared/proof /run
cd /run/proof || exit

modprobe -a virtio_net crc32_generic rdma_rxe macvlan
ip link set lo up
# All NICs are in one network namespace. With these settings each replies only for its own address,
# and only to its own subnet, so that packets cross the wire and subnets stay apart.
for setting in accept_local=1 arp_ignore=2 arp_announce=2 rp_filter=0; do
  sysctl -qw net.ipv4.conf.all.$setting
done

# The last digit of a MAC address numbers the NIC. Number 9 is the pod network, which has no RDMA.
for device in /sys/class/net/eth*; do
  read -r address <"$device/address"
  number=${address#*:*:*:*:*:0}
  ip link set "${device##*/}" name "nic$number" up
  [ "$number" = 9 ] || rdma link add "mlx5_$number" type rxe netdev "nic$number"
done

# The kernel files Soft-RoCE devices as virtual. This copy of /sys/class/infiniband, made of links
# to the real attributes, puts each on the PCI function of its Ethernet NIC. pod.sh mounts it.
mkdir /run/infiniband
for device in /sys/class/infiniband/*; do
  function=$(realpath "/sys/class/net/$(cat "$device/parent")/device/..")
  copy=/run/pci/${function##*/}/infiniband/${device##*/}
  mkdir -p "$copy"
  ln -s "$function"/* "$copy/../.."
  ln -s "$(realpath "$device")"/* "$copy"
  ln -s "$function" "$copy/device"
  ln -s "$copy" /run/infiniband
done

# The GPUs are virtio devices of the 3D controller class. These are the files of NVIDIA's driver.
minor=0
grep -l 0x0302 /sys/bus/pci/devices/*/class | cut -d/ -f6 | while read -r address; do
  mkdir -p "/run/driver/nvidia/gpus/$address"
  echo "Device Minor: $minor" >"/run/driver/nvidia/gpus/$address/information"
  minor=$((minor + 1))
done
echo 0x10de >/run/nvidia-vendor

tcc -shared -o native.so native.c -I"$environment/include" -L"$environment/lib" -lucc -libverbs
for engine in sglang vllm; do ln -s /run/proof/engine.py /run/bin/$engine; done
ln -s /run/proof/rankwire "$environment/bin/python" /run/bin
