#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/field.hpp"
#include "runtime/kinds/field_path.hpp"

// A node's `madeUp`: the fields that a chart fills anew in each render, such as passwords, certificates and their
// checksums. The live object holds the values that count. A graph holds only what is used where there is none yet.
namespace trimtab::platform {

/// On an object with such values: where in its fields they are, and by what recipe they were made.
inline constexpr const char* made_up_annotation = "trimtab.dev/made-up";

/// On an object whose values Helm has made up.
inline constexpr const char* helm_release_annotation = "meta.helm.sh/release-name";

/// Shorter ones may be equal by chance.
inline constexpr std::size_t shortest_shared_draw = 4;

struct MadeUpValue {
  enum class Nature : std::uint8_t {
    Random,       ///< It is kept, whatever changes.
    Following,    ///< A salted hash of given text, or a time. It is made anew when its recipe changes.
    Checksum,     ///< It is made anew when both its recipe and its `subject` change.
    Certificate,  ///< Or a key. Those of one `family` fit only if they are from one render.
    Encoded,      ///< Base64 of given text and of `Random` values that stand elsewhere too. It is made of those.
    Verifier,     ///< A salted hash of a made-up password. It is made anew only with consent, and with that password.
    Opaque,       ///< It may be derived from other values, so it is made anew only with consent.
  };

  Nature nature = Nature::Opaque;
  std::string draw;     ///< What the chart has made up in the render that the node is from.
  std::string recipe;   ///< A digest of all that goes into it but chance.
  std::string subject;  ///< Of a checksum: a digest of all that it could be about.
  std::string family;
  std::string rotation;  ///< Of a certificate: a new one has it issued again.

  /// Whether anything is lost with it.
  bool lasts() const { return nature != Nature::Following && nature != Nature::Checksum && nature != Nature::Encoded; }
};

/// A field whose text is `literals[0] values[0] literals[1] … literals[n]`. In the node's object it has a stand-in.
struct MadeUpField {
  enum class Encoding : std::uint8_t { Text, Base64, Scalar };

  runtime::FieldPath path;
  Encoding encoding = Encoding::Text;
  Strings literals;
  std::vector<MadeUpValue> values;

  bool is_one_value() const { return literals == Strings{"", ""}; }
  /// Empty for a value that is absent, or not of this encoding.
  std::string text_in(const Json& value) const;
  Json value_for(const std::string& text) const;
};

using MadeUpFields = std::vector<MadeUpField>;

MadeUpFields decode_made_up(const Field& list);
Json made_up_json(const MadeUpFields& fields);

/// What stands between the literals, if the text has them all. `sizes` are those that the parts are likely to have.
std::optional<Strings> parts_between(std::string_view text, const Strings& literals,
                                     const std::vector<std::size_t>& sizes);

}  // namespace trimtab::platform
