#include "spillway/config/edit.hpp"

#include <gmock/gmock.h>

#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>

#include "spillway/config/load.hpp"
#include "spillway/config/secrets.hpp"

namespace spillway::config {
namespace {

constexpr std::string_view rules_with_secrets = R"(admin: {token: &token "${EDIT_SECRET}"}
upstreams: {app: {url: "http://${EDIT_HOST:-localhost}:3000"}}
routes:
  - name: partner
    match: {path: /a, headers: {X-Key: "${EDIT_SECRET}"}}
    limits: [{rate: "${EDIT_RATE:-5}/s"}]
  - {name: open, match: {path: /b}, fallback: {body: sorry}}
cluster: {redis: "redis://redis", name: shop, password: "${EDIT_SECRET}"}
)";

// "accepted", or the line and the cause.
std::string judge_edit(std::string_view from, std::string_view to, std::string on_disk = {}) {
  ::setenv("EDIT_SECRET", "hunter22", 1);
  const std::string before(rules_with_secrets);
  if (on_disk.empty()) on_disk = before;
  try {
    parse_edit(boost::replace_first_copy(before, from, to), "rules.yaml", {on_disk, before});
    return "accepted";
  } catch (const Misplaced& error) {
    return std::to_string(error.line) + ": " + error.cause;
  }
}

TEST(Edit, MayChangeAllAroundAReferenceOrRemoveIt) {
  EXPECT_EQ(judge_edit("sorry", "closed"), "accepted");
  EXPECT_EQ(judge_edit("routes:", "# ${EDIT_SECRET}\nroutes:\n  - {name: z, match: {path: /z}}"),
            "accepted");
  EXPECT_EQ(judge_edit("limits: [", "limits: [{rate: 9/min}, "), "accepted");
  EXPECT_EQ(judge_edit("${EDIT_RATE:-5}", "7"), "accepted");
  EXPECT_EQ(judge_edit("sorry", "'$${EDIT_SECRET}'"), "accepted");
}

TEST(Edit, MayNotAddChangeOrMoveAReferenceInAnySpelling) {
  for (const auto& [from, to] : std::initializer_list<std::pair<const char*, const char*>>{
           {"sorry", "'${EDIT_SECRET}'"},
           {"sorry", "*token"},
           {"sorry", R"("\x24{EDIT_SECRET}")"},
           {"sorry", "'$${a} ${EDIT_SECRET}'"},
           {"body: sorry", "headers: {'${EDIT_SECRET}': a}"},
           {"body: sorry", "<<: {body: *token}"},
           {":3000", ".example.test:3000"},
           {"//redis", "//elsewhere"},
           {"name: partner", "name: other"},
           {"/a, headers: {X-Key: \"${EDIT_SECRET}\"}}",
            "/a}\n    fallback: {body: '${EDIT_SECRET}'}"},
           {"limits: [", "limits: [{rate: '${EDIT_RATE:-5}/s', per: path}, "}}) {
    EXPECT_THAT(judge_edit(from, to), testing::HasSubstr("cannot add, change or move")) << to;
  }
}

TEST(Edit, DoesNotTellWhetherAVariableIsSet) {
  EXPECT_THAT(judge_edit("sorry", "'${EDIT_UNSET}'"), testing::ContainsRegex("^7: .*cannot add"));
}

TEST(Edit, MayMendAFileThatIsNoLongerYaml) {
  EXPECT_EQ(judge_edit("sorry", "closed", "routes: [\""), "accepted");
  EXPECT_THAT(judge_edit("sorry", "*token", "routes: [\""), testing::HasSubstr("cannot add"));
}

TEST(Edit, MessagesShowAValueAsTheFileWroteIt) {
  ::setenv("EDIT_SECRET", "hunter22", 1);
  EXPECT_EQ(
      concealed(parse_rules(std::string(rules_with_secrets), "rules.yaml"), "no file hunter22"),
      "no file ${EDIT_SECRET}");
}

TEST(AdminToken, IsTrimmedAndMayBeEmpty) {
  const auto token_of = [](const std::string& written) {
    return parse_rules("upstreams: {a: {url: 'http://a'}}\nadmin:\n  token: " + written, "f")
        .admin_token;
  };
  EXPECT_EQ(token_of(R"("abc\n")"), "abc");
  EXPECT_EQ(token_of(""), "");
  EXPECT_EQ(token_of("${EDIT_UNSET:-}"), "");
}

}  // namespace
}  // namespace spillway::config
