# Usage, in a guest and in a new mount namespace: sh pod.sh "GPU..." COMMAND...
# Runs the command as a container runtime would: with its own /sys, and only those GPUs in /dev.
# shellcheck shell=sh

devices=$(mktemp -d)
cp -a /dev/null /dev/zero /dev/random /dev/urandom /dev/infiniband "$devices"
mkdir "$devices/shm"
for gpu in $1; do touch "$devices/nvidia$gpu"; done
mount --bind "$devices" /dev

umount -l /sys
mount -t sysfs sys /sys
mount --bind /run/infiniband /sys/class/infiniband
mount --bind /run/driver /proc/driver
for gpu in /run/driver/nvidia/gpus/*; do
  mount --bind /run/nvidia-vendor "/sys/bus/pci/devices/${gpu##*/}/vendor"
done

shift
exec "$@"
