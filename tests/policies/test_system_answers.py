"""System tools in the sandbox: each gives the answer that it gives outside, or an error."""

import shutil

import pytest

from rosh.run import sandbox

PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
CERTIFICATE = "/etc/ssl/certs/ISRG_Root_X1.pem"
ZONE = "$ORIGIN example.com.\n$TTL 60\n@ SOA ns root 1 1h 1h 1w 60\n@ NS ns\nns A 192.0.2.1\n"
# How to make each file that a line below names.
RECIPES = {
    "ext4.img": "truncate -s 8M ext4.img && mkfs.ext4 -q -L data ext4.img",
    "fat.img": "truncate -s 8M fat.img && mkfs.fat -n DATA fat.img",
    "disk.img": "truncate -s 8M disk.img && echo ,, | sfdisk -q -X gpt disk.img",
    "sar.log": "/usr/lib/sysstat/sadc 1 2 sar.log",
    "links": "mkdir links && ln -s gone links/broken",
    "numbers": "seq 9 > numbers",
    "example.zone": f"echo '{ZONE}' > example.zone",
}


@pytest.fixture
def confined(place, need):
    need(not sandbox.obstacle(), "a kernel sandbox")
    place.env |= {"PATH": PATH, "ROSH_SANDBOX": "required"}
    return place


@pytest.mark.parametrize(
    "line",
    [
        "sadf -d sar.log -- -u",
        "prlimit --nofile",
        "chrt -p 1",
        "hwloc-calc -N core all",
        "lshw -class cpu | grep product",
        "tc qdisc show dev lo",
        "sfdisk -d disk.img",
        "fdisk -l disk.img",
        "partx -s disk.img",
        "wipefs ext4.img",
        "dumpe2fs -h ext4.img",
        "tune2fs -l ext4.img",
        "e2fsck -fn ext4.img",
        "fsck.fat -n fat.img",
        "fatlabel fat.img",
        "symlinks -v links",
        "finger -m root",
        "apt-config dump APT::Architecture",
        "dpkg-divert --list",
        "dpkg-architecture -qDEB_HOST_MULTIARCH",
        "debsums dash",
        "grep-status -PX bash -s Version",
        "named-checkzone -i local -D example.com example.zone",
        f"fc-query -b {FONT}",
        f"certtool -i --infile {CERTIFICATE}",
        "pv -q numbers",
        "split -n l/2/3 numbers",
    ],
)
def test_the_answer_is_the_one_that_it_gives_outside(confined, need, line):
    program, *words = line.split()
    need(shutil.which(program, path=PATH), program)
    for name in RECIPES.keys() & words:
        confined.run("bash", "-c", RECIPES[name], check=True)
    inside = confined.rosh("-c", line)
    outside = confined.run("bash", "-c", line)
    assert outside.stdout
    assert (inside.returncode, inside.stdout) == (outside.returncode, outside.stdout)


@pytest.mark.parametrize(
    "line", ["iptables -L -n", "ip6tables -S", "nft list ruleset", "ipset list", "iotop -b -n 1"]
)
def test_what_the_sandbox_hides_is_an_error_and_never_an_empty_list(confined, need, line):
    program = line.split()[0]
    need(shutil.which(program, path=PATH), program)
    done = confined.rosh("-c", line)
    assert done.returncode != 0
    assert done.stdout == ""
    assert done.stderr and not done.stderr.startswith("rosh: refused")


def test_kill_0_tells_a_process_outside_the_line_from_one_that_is_gone(confined):
    assert confined.rosh("-c", "kill -0 $$").returncode == 0
    assert "No such process" not in confined.rosh("-c", "kill -0 1").stderr
    beyond_any_process = 2**22 + 1
    assert "No such process" in confined.rosh("-c", f"kill -0 {beyond_any_process}").stderr
