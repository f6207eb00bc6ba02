# shellcheck shell=bash
# A small office on a veth pair: desks in a namespace, and this system as their web server.

server=10.1.0.3
desks=(10.1.0.{101..106})

build_network() {
    ip netns add desks
    ip link add eth1 type veth peer name wire netns desks
    ip address add "$server/24" dev eth1
    for desk in "${desks[@]}"; do
        ip -n desks address add "$desk/24" dev wire
    done
    ip link set eth1 up
    ip -n desks link set wire up

    mkdir /srv/pages
    for page in {0..19}; do
        head -c $((500 + page * page * 100)) /dev/urandom >"/srv/pages/$page"
    done
    systemd-run --quiet python3 -m http.server --directory /srv/pages --bind "$server" 80
}

# fetch DESK URL...: each over a connection of its own.
fetch() {
    ip netns exec desks curl --silent --fail --max-time 5 --interface "$@" >/dev/null
}

fetch_a_page() {
    fetch "${desks[RANDOM % ${#desks[@]}]}" "http://$server/$((RANDOM % 20))"
}

# browse PAGES
browse() {
    for ((page = 0; page < $1; page++)); do
        fetch_a_page
        sleep "0.$((RANDOM % 2))$((RANDOM % 10))"
    done
}

# scan DESK: nothing listens on these ports, so every connection is refused.
scan() {
    fetch "$1" "http://$server:[1000-1499]" || (($? == 7))
}
