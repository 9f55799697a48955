#!/bin/sh
# Installed as bin/dovetail: runs the command's Lua script with the modules that were installed beside it.
# The module paths are set inside Lua, so that the programs a user's script starts inherit nothing.
self=$0
[ -L "$self" ] && self=$(readlink -f -- "$self")
case $self in /*) ;; *) self=$PWD/$self ;; esac
libexec=${self%/*}/../libexec/dovetail
IFS= read -r lua <"$libexec/interpreter" || exit 1
# The interpreter forgets that SIGINT was ignored. A shell cannot trap a signal that was, which is how it finds out.
ignores_sigint=true
trap 'ignores_sigint=false' INT
kill -s INT $$
trap - INT
exec "$lua" -e "package.loaded['dovetail.ignores_sigint'] = $ignores_sigint"'
local prefix = arg[0]:match("^(.*)/libexec/")
local modules = prefix .. "/share/lua/5.4/"
package.path = modules .. "?.lua;" .. modules .. "?/init.lua;" .. package.path
package.cpath = prefix .. "/lib/lua/5.4/?.so;" .. package.cpath
dofile(prefix .. "/libexec/dovetail/modules")
' -- "$libexec/dovetail" "$@"
