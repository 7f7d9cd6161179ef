/* The input is model.bin and then config.json. */
#include "fuzz/translate/run_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tn_heap heap;
    tn_scope *scope = new_scope(&heap);
    tn_bytes input = {data, size}, weights = next_file(&input);
    if (parses(scope, tn_parse_ctranslate2, weights)) {
        write_file("model.bin", weights);
        write_file("config.json", next_file(&input));
        write_file("shared_vocabulary.txt", tn_bytes_of("<unk>\n<s>\n</s>\na\nb\nc\n"));
        run_model(folder(), tn_hash(weights, 0) % 2);
    }
    tn_scope_destroy(&scope);
    return 0;
}
