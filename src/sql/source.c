/* Merging what objects declare. */
#include "sql/source.h"

static void forget(Type *type)
{
    memset(&type->source, 0, sizeof type->source);
    for (size_t i = 0; i < type->children.count; i++)
        forget(&type->children.fields[i].type);
}

static void merge(Type *merged, const Type *own, bool first, bool *mixed)
{
    if (merged->kind != own->kind || merged->children.count != own->children.count) {
        forget(merged);
        return;
    }
    if (first)
        merged->source = own->source;
    unsigned one = merged->source.bits, other = own->source.bits;
    *mixed |= !one != !other;
    merged->source.bits = (uint8_t)(one && other ? MAX(one, other) : 0);
    merged->source.required &= own->source.required;
    merged->source.comment = own->source.comment ? own->source.comment : merged->source.comment;
    for (size_t i = 0; i < own->children.count; i++)
        merge(&merged->children.fields[i].type, &own->children.fields[i].type, first, mixed);
}

static const Type *own_type(const ViewObject *object, size_t column)
{
    /* Most objects have the table's columns in its order. */
    if (column < object->fields->count && object->targets[column] == (int)column)
        return &object->fields->fields[column].type;
    for (size_t i = 0; i < object->fields->count; i++)
        if (object->targets[i] == (int)column)
            return &object->fields->fields[i].type;
    return NULL;
}

SourceColumn source_column(const View *view, size_t column)
{
    SourceColumn source = {type_copy(&view->schema.fields[column].type), false, true};
    const char *described = source.type.source.comment; /* by _schema.json */
    forget(&source.type);
    if (snapshot_has_log(view->snapshot)) {
        const GPtrArray *names = view->columns[column].source_names;
        const Field *logged =
            names->len == 1 ? schema_find(&view->snapshot->declared, names->pdata[0]) : NULL;
        if (logged)
            merge(&source.type, &logged->type, true, &source.mixed);
        return source;
    }
    source.complete =
        view->exact && view->snapshot->complete && !*view->scope.partition && !view->scope.selection;
    bool first = true, lacked = false,
         typed = view->format == FORMAT_PARQUET || view->format == FORMAT_ORC || view->format == FORMAT_AVRO;
    for (const ViewObject *object = view->objects; typed && object < view->objects + view->object_count;
         object++) {
        const Type *own = object->known ? own_type(object, column) : NULL;
        source.complete &= object->known;
        lacked |= !own;
        /* An export holds nested values as JSON text, and only its _schema.json has their shape. */
        if (own && own->kind == TYPE_JSON && own->shape == SHAPE_ANY) {
            schema_clear(&source.type.children);
            source.type.shape = SHAPE_ANY;
        }
        if (own)
            merge(&source.type, own, first, &source.mixed);
        first &= !own;
    }
    source.type.source.required &= !lacked;
    source.type.source.comment = described ? described : source.type.source.comment;
    return source;
}

bool source_has(const Type *type, uint32_t kinds, unsigned bits)
{
    bool found = kinds & 1U << type->kind && (!bits || type->source.bits == bits);
    for (size_t i = 0; !found && i < type->children.count; i++)
        found = source_has(&type->children.fields[i].type, kinds, bits);
    return found;
}
