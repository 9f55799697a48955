# What the scripts of cases.txt use, besides the runner's run_write and run_stall.
export LC_ALL=C
umask 022

write() { (run_write "$@"); }

# write_without CAPABILITY PATH: as the superuser, less one privilege.
write_without() {
    export -f run_write
    # shellcheck disable=SC2016 # The inner shell expands it.
    setpriv --bounding-set "-$1" --inh-caps "-$1" bash -c 'run_write "$1"' - "$2"
}

# Returns once the write is under way, with its process in $!.
stall() {
    mkfifo ready
    set -m # Or it would start with SIGINT ignored.
    run_stall "$@" &
    set +m
    cat ready
    rm ready
}

acl_of() { getfacl --omit-header --numeric --no-effective "$1" | xargs; }

# Ends with status 77 unless the machine has all of them.
needs() {
    local need
    for need in "$@"; do
        case $need in
        root) ((EUID == 0)) ;;
        acl) setfacl --modify u:1234:x . && setfacl --remove-all . ;;
        proc) [[ -d /proc/self/fd ]] ;;
        machine-id) [[ -s /etc/machine-id ]] ;;
        setpriv) setpriv --bounding-set -chown true ;;
        esac || exit 77
    done
}
