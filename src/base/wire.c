/* Varints and length-prefixed bytes. */
#include "base/wire.h"

void wire_put_number(Buffer *out, uint64_t number)
{
    char *at = buffer_reserve(out, 10);
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    buffer_commit(out, at);
}

void wire_put_bytes(Buffer *out, const void *data, size_t length)
{
    wire_put_number(out, length);
    buffer_append(out, data, length);
}

void wire_put_text(Buffer *out, const char *text)
{
    wire_put_bytes(out, text, strlen(text) + 1);
}

uint64_t wire_number(Wire *wire)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && wire->at < wire->end; shift += 7) {
        unsigned char byte = (unsigned char)*wire->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    wire->broken = true;
    return 0;
}

size_t wire_count(Wire *wire)
{
    uint64_t count = wire_number(wire);
    wire->broken |= count > (uint64_t)(wire->end - wire->at);
    return wire->broken ? 0 : count;
}

const char *wire_bytes(Wire *wire, size_t *length)
{
    *length = wire_count(wire);
    wire->at += *length;
    return wire->at - *length;
}

void wire_copy(Wire *wire, void *out, size_t size)
{
    size_t length;
    const char *data = wire_bytes(wire, &length);
    wire->broken |= length != size;
    if (wire->broken)
        memset(out, 0, size);
    else
        memcpy(out, data, size);
}

const char *wire_text(Wire *wire)
{
    size_t length;
    const char *text = wire_bytes(wire, &length);
    wire->broken |= !length || text[length - 1];
    return wire->broken ? "" : text;
}
