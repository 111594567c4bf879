#!/bin/sh
# Usage: run-ice-lake.sh KERNEL PROGRAM [ARGUMENT...]
# Runs a program on an emulated CPU with AVX-512, which QEMU lacks. Bochs boots a Linux KERNEL, with
# the program and its libraries as the only files. Output and exit status are the program's.
set -eu
kernel=$1
program=$2
shift 2

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/root" "$work/root/dev" "$work/root/bin"
cp "$program" "$work/root/program"
cp "$(command -v busybox)" "$work/root/bin/sh"
cp "$kernel" "$work/vmlinuz"
ldd "$program" "$(command -v busybox)" 2>/dev/null | grep -o '/[^ ]* (' | tr -d '(' |
    xargs cp --parents --dereference --target-directory "$work/root"
cd "$work"

# Bochs 2.7 misreports the sizes of XSAVEC and of protection keys, which lazy binding and Linux use.
cat >root/init <<END
#!/bin/sh
ln -s sh /bin/mount && ln -s sh /bin/poweroff && mount -t devtmpfs none /dev
set -f
LD_BIND_NOW=1 /program $* >/dev/ttyS0 2>&1
echo \$? >/dev/ttyS1
poweroff -f
END
cat >syslinux.cfg <<END
DEFAULT vmlinuz initrd=initrd quiet mitigations=off cryptomgr.notests clearcpuid=xsavec,xsaves,fsrm,pku
END
chmod +x root/init
(cd root && find . | busybox cpio -o -H newc 2>/dev/null) >initrd
mformat -C -i disk -t 130 -h 16 -s 63 ::
syslinux disk
mcopy -i disk syslinux.cfg initrd vmlinuz ::

cat >bochsrc <<END
megs: 1024
cpu: model=corei7_icelake_u, ips=400000000, reset_on_triple_fault=0
ata0-master: type=disk, path=disk, mode=flat, cylinders=130, heads=16, spt=63
boot: disk
com1: enabled=1, mode=file, dev=output
com2: enabled=1, mode=file, dev=status
romimage: file=/usr/share/bochs/BIOS-bochs-latest
vgaromimage: file=/usr/share/bochs/VGABIOS-lgpl-latest
display_library: term
sound: driver=dummy
speaker: enabled=0
clock: sync=none
panic: action=fatal
END
echo continue >commands
# Bochs fails even when the machine powers off in order.
TERM=dumb timeout 3600 bochs -q -f bochsrc -rc commands </dev/null >log 2>&1 || true
[ -s status ] || { tail log >&2 && exit 70; }
[ ! -e output ] || tr -d '\r' <output
exit "$(tr -d '\r' <status)"
