/* protected_call.h: how Lua raises and catches errors here. The build includes it ahead of each of Lua's files.
 * WebKit's interpreter misses an exception from an indirect call that ends a `try`, which is what Lua's own LUAI_TRY
 * compiles to. So that call is made by a function in main.c, which does not end with it. */
#ifndef PLAYGROUND_PROTECTED_CALL_H
#define PLAYGROUND_PROTECTED_CALL_H

struct lua_State;
void playground_call(void (*function)(struct lua_State *, void *), struct lua_State *L, void *data);

/* `f` and `ud` are the parameters of luaD_rawrunprotected, the only user, whose `action` is to call one with the other.
 */
#define LUAI_TRY(L, handler, action)                                                                                   \
    if (setjmp((handler)->b) == 0) playground_call(f, L, ud);
#define LUAI_THROW(L, handler) longjmp((handler)->b, 1)
#define luai_jmpbuf jmp_buf

#endif
