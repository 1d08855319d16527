/* Each put_ function has a get_ that undoes it. */
#include "schema/profile_wire.h"

#include "base/wire.h"

static void put_schema(Buffer *out, const Schema *schema)
{
    wire_put_number(out, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        const Type *type = &schema->fields[i].type;
        wire_put_text(out, schema->fields[i].name);
        wire_put_number(out, type->kind | type->shape << 4 | (unsigned)type->precision << 8 |
                                 (unsigned)type->scale << 16 | (uint64_t)type->source.bits << 24 |
                                 (uint64_t)type->source.required << 32 |
                                 (uint64_t) !!type->source.comment << 33 | (uint64_t)type->duration << 34);
        if (type->source.comment)
            wire_put_text(out, type->source.comment);
        if (type->shape != SHAPE_ANY)
            put_schema(out, &type->children);
    }
}

static void get_schema(Wire *wire, Schema *schema, unsigned depth)
{
    wire->broken |= depth > 2 * LIMIT_NESTING;
    for (size_t count = wire_count(wire); count && !wire->broken; count--) {
        const char *name = wire_text(wire);
        uint64_t packed = wire_number(wire);
        Type type = {.kind = (packed & 15) % TYPE_KIND_COUNT,
                     .shape = packed >> 4 & 3,
                     .precision = (uint8_t)(packed >> 8),
                     .scale = (uint8_t)(packed >> 16),
                     .duration = (uint8_t)((packed >> 34) % (DURATION_NANOS + 1)),
                     .source = {(uint8_t)(packed >> 24), packed >> 32 & 1, NULL}};
        if (packed >> 33 & 1)
            type_set_comment(&type, wire_text(wire));
        if (type.shape != SHAPE_ANY)
            get_schema(wire, &type.children, depth + 1);
        schema_add(schema, name, type);
    }
}

static Schema get_shared_schema(Wire *wire, Format format, ProfilePool *pool, DecodedSchema *last)
{
    const char *start = wire->at;
    size_t length = last->bytes.length;
    if (length && format == last->format && length <= (size_t)(wire->end - start) &&
        memcmp(start, last->bytes.data, length) == 0) {
        wire->at += length;
        return last->schema;
    }
    Schema schema = {0};
    get_schema(wire, &schema, 0);
    last->schema = profile_share_names(schema, last->format = format, pool, &last->order);
    last->bytes.length = 0;
    if (!wire->broken)
        buffer_append(&last->bytes, start, (size_t)(wire->at - start));
    return last->schema;
}

static void put_field(Buffer *out, const FieldProfile *field)
{
    const ValueProfile *values = &field->values;
    const uint8_t digits[] = {values->whole[0], values->whole[1], values->scale[0], values->scale[1],
                              values->fraction};
    wire_put_number(out, values->seen);
    wire_put_number(out, values->longest);
    wire_put_bytes(out, digits, sizeof digits);
    wire_put_number(out, (uint32_t)~field->agrees);
}

/* The pool compares padding too. */
static void get_field(Wire *wire, FieldProfile *field)
{
    ValueProfile *values = &field->values;
    memset(field, 0, sizeof *field);
    values->seen = wire_number(wire);
    values->longest = (uint32_t)wire_number(wire);
    uint8_t digits[5];
    wire_copy(wire, digits, sizeof digits);
    memcpy(values->whole, digits, 2);
    memcpy(values->scale, digits + 2, 2);
    values->fraction = digits[4];
    field->agrees = ~(uint32_t)wire_number(wire);
}

static void get_fields(Wire *wire, ProfileDecoder *decoder, ObjectProfile *profile)
{
    profile->fields = get_shared_schema(wire, profile->layout.format, decoder->pool, &decoder->fields);
    profile->order = decoder->fields.order;
    FieldProfile *own = (FieldProfile *)buffer_reserve(&decoder->values, profile->fields.count * sizeof *own);
    for (size_t i = 0; i < profile->fields.count; i++)
        get_field(wire, &own[i]);
    profile_share_values(profile, own, decoder->pool);
}

static void put_layout(Buffer *out, const ObjectLayout *layout)
{
    wire_put_number(out, layout->format);
    wire_put_text(out, layout->compression);
    wire_put_text(out, layout->delimiter);
    wire_put_number(out, (unsigned char)layout->quote);
    wire_put_number(out, layout->header);
    wire_put_number(out, layout->skip_lines);
    wire_put_number(out, layout->quirks);
    wire_put_number(out, layout->blank_rows);
}

static void get_layout(Wire *wire, ObjectLayout *layout)
{
    layout->format = wire_number(wire) % FORMAT_COUNT;
    g_strlcpy(layout->compression, wire_text(wire), sizeof layout->compression);
    g_strlcpy(layout->delimiter, wire_text(wire), sizeof layout->delimiter);
    layout->quote = (char)wire_number(wire);
    layout->header = wire_number(wire);
    layout->skip_lines = (uint32_t)wire_number(wire);
    layout->quirks = (uint32_t)wire_number(wire);
    layout->blank_rows = wire_number(wire);
}

static void put_misfits(Buffer *out, const GArray *misfits)
{
    wire_put_number(out, misfits ? misfits->len : 0);
    for (size_t i = 0; misfits && i < misfits->len; i++) {
        const Misfit *misfit = &g_array_index(misfits, Misfit, i);
        const uint64_t numbers[] = {misfit->field, misfit->row, misfit->line, misfit->typed, misfit->odd};
        for (size_t j = 0; j < G_N_ELEMENTS(numbers); j++)
            wire_put_number(out, numbers[j]);
        wire_put_text(out, misfit->value);
    }
}

static void get_misfits(Wire *wire, ObjectProfile *profile)
{
    for (size_t count = wire_count(wire); count && !wire->broken; count--) {
        uint64_t numbers[5];
        for (size_t j = 0; j < G_N_ELEMENTS(numbers); j++)
            numbers[j] = wire_number(wire);
        profile_add_misfit(profile, (Misfit){numbers[0], numbers[1], numbers[2], numbers[3], numbers[4],
                                             g_strdup(wire_text(wire))});
    }
}

static void put_ranges(Buffer *out, const ObjectProfile *profile)
{
    wire_put_number(out, profile->range_count);
    for (const TextRange *range = profile->ranges; range < profile->ranges + profile->range_count; range++) {
        wire_put_number(out, (uint64_t)range->field << 1 | (range->kind == RANGE_DAYS));
        wire_put_bytes(out, &range->least, sizeof range->least);
        wire_put_bytes(out, &range->greatest, sizeof range->greatest);
    }
}

static void get_ranges(Wire *wire, ObjectProfile *profile)
{
    size_t count = wire_count(wire);
    wire->broken |= count > UINT8_MAX;
    profile->range_count = wire->broken ? 0 : (uint8_t)count;
    profile->ranges = g_new(TextRange, profile->range_count);
    for (size_t i = 0; i < profile->range_count; i++) {
        uint64_t packed = wire_number(wire);
        TextRange range = range_new(packed & 1 ? RANGE_DAYS : RANGE_INTEGERS, (uint32_t)(packed >> 1));
        wire_copy(wire, &range.least, sizeof range.least);
        wire_copy(wire, &range.greatest, sizeof range.greatest);
        wire->broken |= packed >> 1 >= profile->fields.count;
        profile->ranges[i] = range;
    }
}

void profile_encode(const ObjectProfile *profile, Buffer *out)
{
    size_t start = out->length;
    wire_put_number(out, PROFILE_GENERATION);
    wire_put_number(out, profile->depth | profile->splittable << 1 | profile->borrowed.headerless << 2);
    wire_put_number(out, (uint64_t)profile->rows + 1);
    wire_put_number(out, profile->slice_bytes);
    wire_put_number(out, profile->slice_rows ? profile->slice_rows->len : 0);
    for (size_t i = 0; profile->slice_rows && i < profile->slice_rows->len; i++)
        wire_put_number(out, g_array_index(profile->slice_rows, uint64_t, i));
    put_layout(out, &profile->layout);
    g_autofree Field *fields = profile_own_fields(profile);
    put_schema(out, &(Schema){fields, profile->fields.count});
    for (size_t i = 0; i < profile->fields.count; i++)
        put_field(out, profile_field(profile, profile_position(profile, i)));
    put_schema(out, &profile->first_row);
    put_schema(out, &profile->borrowed.names);
    wire_put_number(out, profile->notes ? profile->notes->len : 0);
    for (size_t i = 0; profile->notes && i < profile->notes->len; i++)
        wire_put_text(out, profile->notes->pdata[i]);
    put_misfits(out, profile->misfits);
    put_ranges(out, profile);
    wire_put_number(out, profile->rejected);
    wire_put_bytes(out, profile->rejects.data, profile->rejects.length);
    /* SQLite doesn't notice damage inside a value. */
    Digest digest = digest_of(&(Buffer){.data = out->data + start, .length = out->length - start});
    buffer_append(out, &digest, sizeof digest);
}

Digest profile_checksum(const ObjectProfile *profile)
{
    Digest checksum = profile->checksum;
    if (!digest_equal(&checksum, &(Digest){0}))
        return checksum;
    g_auto(Buffer) bytes = {0};
    profile_encode(profile, &bytes);
    memcpy(&checksum, bytes.data + bytes.length - sizeof checksum, sizeof checksum);
    return checksum;
}

void profile_decoder_clear(ProfileDecoder *decoder)
{
    buffer_clear(&decoder->fields.bytes);
    buffer_clear(&decoder->first_row.bytes);
    buffer_clear(&decoder->borrowed.bytes);
    buffer_clear(&decoder->values);
}

static bool has_digest(const char *data, size_t length, const Digest *expected)
{
    Digest digest = digest_of(&(Buffer){(char *)data, length, length});
    return digest_equal(&digest, expected);
}

ObjectProfile *profile_decode(ProfileDecoder *decoder, const char *data, size_t length)
{
    if (length < sizeof(Digest))
        return NULL;
    length -= sizeof(Digest);
    Digest digest;
    memcpy(&digest, data + length, sizeof digest);
    if (!decoder->sealed && !has_digest(data, length, &digest))
        return NULL;

    Wire wire = {data, data + length, false};
    if (wire_number(&wire) != PROFILE_GENERATION)
        return NULL;
    g_autoptr(ObjectProfile) profile = profile_new();
    profile->pooled = true;
    profile->checksum = digest;
    uint64_t flags = wire_number(&wire);
    profile->depth = flags & 1;
    profile->splittable = flags & 2;
    profile->borrowed.headerless = flags & 4;
    profile->rows = (int64_t)(wire_number(&wire) - 1);
    profile->slice_bytes = wire_number(&wire);
    for (size_t count = wire_count(&wire); count; count--)
        profile_add_slice(profile, wire_number(&wire));
    get_layout(&wire, &profile->layout);
    get_fields(&wire, decoder, profile);
    profile->first_row = get_shared_schema(&wire, FORMAT_CSV, decoder->pool, &decoder->first_row);
    profile->borrowed.names = get_shared_schema(&wire, FORMAT_CSV, decoder->pool, &decoder->borrowed);
    size_t notes = wire_count(&wire);
    profile->notes = notes ? g_ptr_array_new_with_free_func(g_free) : NULL;
    while (notes--)
        g_ptr_array_add(profile->notes, g_strdup(wire_text(&wire)));
    get_misfits(&wire, profile);
    get_ranges(&wire, profile);
    profile->rejected = wire_number(&wire);
    const char *rejects = wire_bytes(&wire, &length);
    if (length)
        buffer_append(&profile->rejects, rejects, length);
    return wire.broken ? NULL : g_steal_pointer(&profile);
}
