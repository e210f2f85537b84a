#include "models/catalogue.h"

#include <algorithm>
#include <array>

#include "text/strings.h"

namespace ctxfold::models {
namespace {

using namespace std::chrono_literals;

constexpr Prices claude(double read) { return {.read = read}; }

// OpenAI promises half an hour, and entries often outlast it.
constexpr Prices surcharged(double read) {
  return {.read = read, .cache_lifetime = 1h, .write_long = 2.5, .long_lifetime = 12h};
}

constexpr Prices automatic(double read, std::chrono::milliseconds lifetime = 1h) {
  return {read, 1, 5, SIZE_MAX, lifetime, 1, lifetime};
}

// The first row that fits decides.
// clang-format off
constexpr std::array kFamilies{
    Family{"claude",   "fable mythos", {5, 1}, claude(0.025), OnEdit::kRefused},
    Family{"claude",   "haiku",        {5, 1}, claude(0.1),   OnEdit::kRefused},
    Family{"claude",   "",             {5, 1}, claude(0.05),  OnEdit::kRefused},
    Family{"claude",   "",             {},     claude(0.1)},
    Family{"gpt",      "",             {6, 2}, surcharged(0.05), OnEdit::kDropped},
    Family{"gpt",      "",             {6, 1}, surcharged(0.05)},
    Family{"gpt",      "",             {5, 6}, surcharged(0.1)},
    Family{"gpt",      "pro",          {},     automatic(1)},
    Family{"gpt",      "",             {5, 0}, automatic(0.1)},
    Family{"gpt",      "",             {4, 1}, automatic(0.25)},
    Family{"gpt",      "",             {},     automatic(0.5)},
    Family{"deepseek", "pro",          {},     automatic(1.0 / 30, 6h)},
    Family{"deepseek", "",             {},     automatic(0.02, 6h)},
    Family{"gemini",   "",             {4, 0}, automatic(0.05)},
    Family{"gemini",   "",             {},     automatic(0.1)},
};

constexpr LongContext kLargeGpt{272'000, 2, 1.5};
constexpr LongContext kGeminiPro{200'000, 2, 1.5};
constexpr LongContext kGrok{200'000, 2, 2};
constexpr size_t kMillion = 1'000'000;

// Within a line, the newest come first.
constexpr std::array kListPrices{
    ListPrice{"claude",   "fable",  {5, 2}, {5, 2}, 8,    40,   kMillion},
    ListPrice{"claude",   "fable",  {5, 0}, {5, 1}, 10,   50,   kMillion},
    ListPrice{"claude",   "opus",   {5, 5}, {5, 6}, 4,    20,   kMillion},
    ListPrice{"claude",   "opus",   {4, 6}, {5, 0}, 5,    25,   kMillion},
    ListPrice{"claude",   "opus",   {4, 5}, {4, 5}, 5,    25,   200'000},
    ListPrice{"claude",   "opus",   {3, 0}, {4, 1}, 15,   75,   200'000},
    ListPrice{"claude",   "sonnet", {5, 0}, {5, 6}, 2,    10,   kMillion},
    ListPrice{"claude",   "sonnet", {3, 0}, {4, 6}, 3,    15},
    ListPrice{"claude",   "haiku",  {5, 5}, {5, 5}, 0.1,  0.5,  kMillion, {100'000, 5, 5}},
    ListPrice{"claude",   "haiku",  {4, 5}, {4, 5}, 1,    5,    200'000},
    ListPrice{"gpt",      "astra",  {6, 2}, {6, 3}, 8,    40,   0, kLargeGpt},
    ListPrice{"gpt",      "astra",  {6, 0}, {6, 0}, 10,   50,   0, kLargeGpt},
    ListPrice{"gpt",      "sol",    {6, 0}, {6, 2}, 2,    10,   0, kLargeGpt},
    ListPrice{"gpt",      "sol",    {5, 6}, {5, 6}, 4,    20,   0, kLargeGpt},
    ListPrice{"gpt",      "terra",  {6, 1}, {6, 1}, 1,    5,    0, kLargeGpt},
    ListPrice{"gpt",      "terra",  {5, 6}, {5, 6}, 2,    12,   0, kLargeGpt},
    ListPrice{"gpt",      "luna",   {6, 0}, {6, 0}, 0.1,  0.5,  0, kLargeGpt},
    ListPrice{"gpt",      "luna",   {5, 6}, {5, 6}, 0.2,  1.2,  0, kLargeGpt},
    ListPrice{"gpt",      "pro",    {5, 4}, {5, 5}, 30,   180,  0, kLargeGpt},
    ListPrice{"gpt",      "pro",    {5, 2}, {5, 2}, 21,   168},
    ListPrice{"gpt",      "mini",   {5, 4}, {5, 4}, 0.75, 4.5},
    ListPrice{"gpt",      "mini",   {5, 0}, {5, 0}, 0.25, 2},
    ListPrice{"gpt",      "nano",   {5, 4}, {5, 4}, 0.2,  1.25},
    ListPrice{"gpt",      "nano",   {5, 0}, {5, 0}, 0.05, 0.4},
    ListPrice{"gpt",      "",       {5, 5}, {5, 5}, 5,    30,   0, kLargeGpt},
    ListPrice{"gpt",      "",       {5, 4}, {5, 4}, 2.5,  15,   0, kLargeGpt},
    ListPrice{"gpt",      "",       {5, 2}, {5, 3}, 1.75, 14},
    ListPrice{"gpt",      "",       {5, 0}, {5, 1}, 1.25, 10},
    ListPrice{"deepseek", "pro",    {4, 0}, {4, 0}, 1.32, 3.96, kMillion},
    ListPrice{"deepseek", "flash",  {},     {4, 0}, 0.3,  1.2,  kMillion},
    ListPrice{"gemini",   "pro",    {3, 1}, {3, 1}, 2,    12,   kMillion, kGeminiPro},
    ListPrice{"gemini",   "flash",  {3, 6}, {3, 8}, 0.75, 3.75, kMillion},
    ListPrice{"gemini",   "flash",  {3, 5}, {3, 5}, 1.5,  9,    kMillion},
    ListPrice{"gemini",   "argon carbon", {4, 0}, {4, 0}, 4, 20, kMillion},
    ListPrice{"gemini",   "neon",     {4, 0}, {4, 0}, 3,   15,  kMillion},
    ListPrice{"gemini",   "hydrogen", {4, 0}, {4, 0}, 1.5, 7.5, kMillion},
    ListPrice{"glm",      "flash",  {5, 3}, {5, 3}, 0.15, 0.5,  0, {}, 0.03},
    ListPrice{"glm",      "",       {5, 2}, {5, 4}, 1.4,  4.4,  0, {}, 0.26},
    ListPrice{"glm",      "",       {4, 7}, {4, 7}, 0.6,  2.2,  0, {}, 0.11},
    ListPrice{"kimi",     "pro",    {3, 1}, {3, 1}, 2,    10,   0, {}, 0.2},
    ListPrice{"kimi",     "",       {3, 0}, {3, 0}, 3,    15,   0, {}, 0.3},
    ListPrice{"kimi",     "",       {2, 7}, {2, 7}, 0.95, 4,    0, {}, 0.19},
    ListPrice{"kimi",     "",       {2, 6}, {2, 6}, 0.95, 4,    0, {}, 0.16},
    ListPrice{"minimax",  "flash",  {3, 1}, {3, 1}, 0.15, 0.6,  0, {}, 0.015},
    ListPrice{"minimax",  "",       {4, 0}, {4, 0}, 0.8,  3.1,  0, {}, 0.05},
    ListPrice{"minimax",  "",       {2, 7}, {3, 0}, 0.3,  1.2,  0, {}, 0.06},
    ListPrice{"mimo",     "pro",    {2, 0}, {2, 6}, 0.435, 0.87, 0, {}, 0.0036},
    ListPrice{"mimo",     "flash",  {2, 0}, {2, 6}, 0.14, 0.28, 0, {}, 0.0028},
    ListPrice{"qwen",     "max",    {3, 8}, {3, 8}, 2,    6,    0, {}, 0.25},
    ListPrice{"qwen",     "plus",   {3, 6}, {3, 6}, 0.5,  3,    0, {}, 0.05},
    ListPrice{"qwen",     "flash",  {3, 8}, {3, 8}, 0.15, 0.47, 0, {}, 0.016},
    ListPrice{"grok",     "",       {4, 6}, {4, 7}, 2,    6,    0, kGrok, 0.5},
    ListPrice{"grok",     "",       {4, 5}, {4, 5}, 2,    6,    0, kGrok, 0.3},
};
// clang-format on

// A row for a version's plain model does not price these.
constexpr std::string_view kPricedApart = "mini nano pro flash";
// These are priced like their line, for want of a row of their own.
constexpr std::string_view kVariants = "latest fast highspeed ultraspeed turbo air lite spark";

// An alias that names its generation stays within it.
Version version_meant(const ModelName& name) {
  const Version newest{name.version ? name.version->generation : SIZE_MAX, SIZE_MAX};
  return name.is_alias ? newest : name.version.value_or(newest);
}

constexpr size_t kLongestId = 512;

struct Token {
  std::string_view text;
  bool is_number = false;
  bool joined = false;  // no separator follows it, as the 4 of "4o" and the 1 of "1m"
  char before = 0;
};

std::vector<Token> split(std::string_view id) {
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  std::vector<Token> tokens;
  for (size_t begin = 0, end = 0; begin < id.size(); begin = end) {
    const bool is_number = text::is_digit(id[begin]);
    const auto continues = [&](char c) { return is_number ? text::is_digit(c) : is_letter(c); };
    while (end < id.size() && continues(id[end])) ++end;
    if (end == begin) {
      ++end;
      continue;
    }
    tokens.push_back({id.substr(begin, end - begin), is_number,
                      end < id.size() && is_letter(id[end]), begin > 0 ? id[begin - 1] : '\0'});
  }
  return tokens;
}

// A longer number is a date or a size, and so is a month with its leading zero.
std::optional<size_t> version_part(const Token& token) {
  std::string_view digits = token.text;
  if (!token.is_number || digits.size() > 2 || (digits.size() == 2 && digits[0] == '0'))
    return std::nullopt;
  return text::consume_number(digits);
}

std::string_view brand_named(std::string_view word) {
  if (text::is_one_of(word, "opus opusplan sonnet haiku fable mythos")) return "claude";
  const auto* row =
      std::ranges::find(kListPrices, word == "chatgpt" ? "gpt" : word, &ListPrice::brand);
  return row == kListPrices.end() ? "" : row->brand;
}

// The first number after the brand, unless it is Bedrock's "v1" or the "1m" of a window.
std::optional<Version> find_version(const std::vector<Token>& tokens, size_t after,
                                    std::string_view brand) {
  for (size_t i = after + 1; i < tokens.size(); ++i) {
    const std::optional<size_t> generation = version_part(tokens[i]);
    if (!tokens[i].is_number) continue;
    const bool is_size = tokens[i].joined && text::is_one_of(tokens[i + 1].text, "m k b");
    const bool writes_v = brand == "deepseek" || brand == "mimo";
    if (!generation || is_size || (tokens[i].before == 'v' && !writes_v)) break;
    if (brand == "gpt" && *generation == 35) return Version{3, 5};  // Azure's spelling
    const bool has_revision = i + 1 < tokens.size() && !tokens[i].joined &&
                              (tokens[i + 1].before == '.' || !tokens[i + 1].joined) &&
                              text::contains("-._", std::string_view(&tokens[i + 1].before, 1));
    return Version{*generation, has_revision ? version_part(tokens[i + 1]).value_or(0) : 0};
  }
  return std::nullopt;
}

}  // namespace

bool ModelName::has(std::string_view any_of) const {
  return std::ranges::any_of(
      words, [&](const std::string& word) { return text::is_one_of(word, any_of); });
}

ModelName parse_model_id(std::string_view id) {
  const std::string lower = text::lowercase(id.substr(0, kLongestId));
  const std::vector<Token> tokens = split(lower);
  ModelName name;
  for (size_t i = 0; i < tokens.size(); ++i) {
    name.words.emplace_back(tokens[i].text);
    if (!name.brand.empty()) continue;
    name.brand = brand_named(tokens[i].text);
    if (!name.brand.empty()) name.version = find_version(tokens, i, name.brand);
  }
  // Open weights have neither their maker's cache nor its binding.
  if (name.has("oss distill")) return {.words = std::move(name.words)};
  const std::string_view last = std::string_view(lower).substr(lower.rfind('/') + 1);
  if (last.size() >= 2 && last[0] == 'o' && text::is_digit(last[1]))
    return {"gpt", Version{4, 1}, false, std::move(name.words)};  // o3 caches as GPT-4.1
  name.is_alias = name.brand.empty()
                      ? text::is_one_of(last, "auto default best latest chat-latest")
                      : !name.version || (name.has("latest") && name.version->revision == 0);
  return name;
}

const Family* find_family(const ModelName& name) {
  const Version version = version_meant(name);
  const auto* found = std::ranges::find_if(kFamilies, [&](const Family& family) {
    return family.brand == name.brand && version >= family.from &&
           (family.lines.empty() || name.has(family.lines));
  });
  return found == kFamilies.end() ? nullptr : found;
}

bool ListPrice::is_exactly_of(const ModelName& name) const {
  return !name.has(kVariants) && (name.version ? name.version <= to : from == Version());
}

const ListPrice* find_list_price(const ModelName& name) {
  const Version version = version_meant(name);
  const auto* found = std::ranges::find_if(kListPrices, [&](const ListPrice& price) {
    return price.brand == name.brand && version >= price.from &&
           (price.lines.empty() ? !name.has(kPricedApart) : name.has(price.lines));
  });
  return found == kListPrices.end() ? nullptr : found;
}

}  // namespace ctxfold::models
