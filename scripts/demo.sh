# Builds and serves the playground, web-demo/. Runs in the checkout's root.

DEMO_PACKAGES=(
    vite@6.4.6 @codemirror/autocomplete@6.20.4 @codemirror/commands@6.11.2 @codemirror/language@6.13.1
    @codemirror/legacy-modes@6.5.5 @codemirror/state@6.7.6 @codemirror/view@6.44.3
    @lezer/highlight@1.2.5 @fontsource-variable/inter@5.3.2 @fontsource/jetbrains-mono@5.3.1
)

# The link lets Vite and the type checker find the packages, which stay outside the checkout.
need_demo_packages() {
    need_npm demo "${DEMO_PACKAGES[@]}"
    ln -sfn "$CACHE/demo/node_modules" "$ROOT/web-demo/node_modules"
}

vite() { node web-demo/node_modules/vite/bin/vite.js "$@"; }

# The notices of all that the site carries and that we did not write.
demo_licences() {
    local file
    printf '== Lua ==\n\n%s\n\n' "$(sed -n '/^\* Copyright (C)/,/^\*\*\*/p' "$LUA_SOURCE/src/lua.h")"
    printf '== zlib ==\n\n%s\n\n' "$(sed -n '1,/\*\//p' "$CACHE/zlib-source/zlib.h")"
    printf '== zstd ==\n\n%s\n\n' "$(<"$CACHE/zstd-source/LICENSE")"
    for file in web-demo/node_modules/{@codemirror/*,@lezer/*,@marijn/*,@fontsource*/*,crelt,style-mod,w3c-keyname}/LICENSE; do
        printf '== %s ==\n\n%s\n\n' "$(dirname "${file#web-demo/node_modules/}")" "$(<"$file")"
    done
}

# Builds the site into web-demo/dist.
build_demo() {
    need_zig
    need_emscripten
    need_codec_sources
    need_lua_source
    need_demo_packages
    [[ -d zig-out/demo ]] || say "building the playground for the first time, which takes a few minutes"
    zig_build demo "${CODEC_SOURCES[@]}" "-Dlua-source=$LUA_SOURCE/src" || return
    vite build web-demo --logLevel warn >&2 || return
    demo_licences >web-demo/dist/licences.txt
}

run_demo() {
    local port=4173
    case ${1:-} in
    "") ;;
    --build)
        build_demo
        say "the site is in web-demo/dist"
        return
        ;;
    --port) port=${2:-} ;;
    *) usage_error "unknown option '$1'" ;;
    esac
    [[ $port =~ ^[0-9]+$ ]] || usage_error "--port takes a number"
    build_demo
    vite preview web-demo --host 127.0.0.1 --port "$port"
}
