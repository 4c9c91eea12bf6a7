// Each kind's page of the manual, which `clleak explain`, SARIF and the HTML report show.
#pragma once

#include <string>
#include <string_view>

#include "tools/cli/model/kinds.hpp"

namespace clleak {

// The Markdown of docs/findings/KIND.md, with its links reduced to their text. The build makes this
// function, and fails if a kind has no page.
std::string_view page_of(Kind kind);

// The same for a terminal, with its code indented and not fenced.
std::string plain_page_of(Kind kind);

// Its first paragraph, as one line with no markup.
std::string introduction_to(Kind kind);

}  // namespace clleak
