/* The input is a Marian model as a .bin or an .npz, its vocabulary, its shortlist and config.yml.
 * A binary shortlist's checksum is put right. */
#include "fuzz/translate/run_model.h"

static tn_bytes repaired(tn_scope *scope, tn_bytes shortlist) {
    if (shortlist.size < 16 || shortlist.data[0] != 0xF5) return shortlist;
    uint64_t *words = (void *)tn_copy_text(scope, "copy", shortlist, NULL), sum = 0;
    require(words);
    for (size_t i = 2; i < shortlist.size / 8; i++)
        sum ^= words[i] + 0x9e3779b9 + (sum << 6) + (sum >> 2);
    words[1] = sum;
    return (tn_bytes){(const uint8_t *)words, shortlist.size};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tn_heap heap;
    tn_scope *scope = new_scope(&heap);
    tn_bytes input = {data, size}, weights = next_file(&input);
    if (parses(scope, tn_parse_marian, weights)) {
        write_file("model.npz", weights);
        write_file("vocab.spm", next_file(&input));
        write_file("lex.s2t", repaired(scope, next_file(&input)));
        write_file("config.yml", next_file(&input));
        read_checkpoint(scope, folder());
        run_model(folder(), tn_hash(weights, 0) % 2);
    }
    tn_scope_destroy(&scope);
    return 0;
}
