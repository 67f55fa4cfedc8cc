#!/bin/busybox sh
# The first process of the emulated machine. It starts containerd, and then becomes the kubelet.
if [ $$ != 1 ]; then
    echo "this script is only for the emulated machine" >&2
    exit 1
fi
/bin/busybox --install -s /bin
export PATH=/usr/bin:/usr/sbin:/bin

mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t cgroup2 none /sys/fs/cgroup
mount -t tmpfs run /run
mount -t devtmpfs dev /dev
mkdir -p /dev/pts /dev/shm
mount -t devpts pts /dev/pts
mount --make-rshared /
for module in virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci failover net_failover \
    virtio_net overlay; do
    insmod /modules/$module.ko
done

hostname node
ip link set lo up
ip link set eth0 up
ip addr add 10.0.2.15/24 dev eth0
ip route add default via 10.0.2.2

mkdir -p /sys/fs/cgroup/system
echo $$ >/sys/fs/cgroup/system/cgroup.procs
containerd >/containerd.log 2>&1 &
until ctr -n k8s.io images import /probe.tar; do sleep 2; done
touch /out/log
tail -f /out/log &
exec kubelet --config /kubelet.json --kubeconfig /kubeconfig --node-ip 10.0.2.15
