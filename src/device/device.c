#include "device/device.h"

tenure_status tn_device_buffer_reserve(tn_device *device, tn_device_buffer *buffer, size_t size,
                                       tenure_error *error) {
    if (buffer->address && size <= buffer->capacity) return TENURE_OK;
    size_t capacity = tn_size_add(size, size / 4);
    tn_scope_destroy(&buffer->holder);
    buffer->address = NULL;
    TN_TRY(tn_scope_create(buffer->owner, buffer->name, &buffer->holder, error));
    buffer->address =
        device->table->allocate(device, buffer->holder, buffer->name, capacity, error);
    buffer->capacity = capacity;
    return buffer->address ? TENURE_OK : TENURE_ERROR_MEMORY;
}
