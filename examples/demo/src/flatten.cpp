#include "flatten.hpp"

#include <yaml.h>

#include <memory>
#include <sstream>
#include <stdexcept>

namespace flatyaml {
namespace {

constexpr int deepest = 100;  // an alias can make a document contain itself

std::string text_of(const yaml_node_t& node) {
  if (node.type != YAML_SCALAR_NODE) throw std::invalid_argument("a key is not a scalar");
  return {reinterpret_cast<const char*>(node.data.scalar.value), node.data.scalar.length};
}

void visit(yaml_document_t& document, const yaml_node_t& node, const std::string& path, int depth,
           Pairs& pairs) {
  if (depth > deepest) throw std::invalid_argument("the document is nested too deeply");
  const auto descend = [&](const std::string& step, int child) {
    visit(document, *yaml_document_get_node(&document, child),
          depth == 0 ? step : path + "." + step, depth + 1, pairs);
  };
  if (node.type == YAML_MAPPING_NODE) {
    const auto& entries = node.data.mapping.pairs;
    for (const auto* entry = entries.start; entry != entries.top; ++entry) {
      descend(text_of(*yaml_document_get_node(&document, entry->key)), entry->value);
    }
  } else if (node.type == YAML_SEQUENCE_NODE) {
    const auto& items = node.data.sequence.items;
    for (const auto* item = items.start; item != items.top; ++item) {
      descend(std::to_string(item - items.start), *item);
    }
  } else {
    pairs.emplace_back(path, text_of(node));
  }
}

}  // namespace

Pairs flatten(std::string_view text) {
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> free_parser(&parser,
                                                                             yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()),
                               text.size());
  yaml_document_t document;
  if (yaml_parser_load(&parser, &document) == 0) {
    if (parser.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    std::ostringstream message;
    message << "line " << parser.problem_mark.line + 1 << ": " << parser.problem;
    throw std::invalid_argument(message.str());
  }
  const std::unique_ptr<yaml_document_t, void (*)(yaml_document_t*)> free_document(
      &document, yaml_document_delete);

  Pairs pairs;
  if (const yaml_node_t* root = yaml_document_get_root_node(&document)) {
    visit(document, *root, "", 0, pairs);
  }
  return pairs;
}

}  // namespace flatyaml
