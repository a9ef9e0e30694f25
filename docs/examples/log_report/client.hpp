#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "../input.hpp"
#include "address.hpp"

// Finding the client among the fields before a line's time. grep, syslog, containers and virtual hosts all add theirs
// at the front, so the fields are read from the back.

namespace log_report {

using example::take_until;

/// Removes and returns the last field, without quotes or a leading colour code.
inline std::string_view take_last_field(std::string_view& fields) noexcept {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\0'; };
  const auto end = std::find_if_not(fields.rbegin(), fields.rend(), is_blank);
  const auto start = std::find_if(end, fields.rend(), is_blank);
  std::string_view field(start.base(), end.base());
  fields = std::string_view(fields.begin(), start.base());
  if (field.starts_with("\x1b[")) {
    take_until(field, 'm');
  }
  field.remove_prefix(field.starts_with('"') ? 1 : 0);
  field.remove_suffix(field.ends_with('"') ? 1 : 0);
  return field;
}

/// The first address of the forwarded-for list that ends with `field`; the others are proxies. Otherwise empty.
inline std::string_view first_address(std::string_view before, std::string_view field) noexcept {
  std::string_view first;
  do {
    std::string_view address;
    while (address.empty() && !field.empty()) {
      address = address_in(take_until(field, ','));
    }
    first = address.empty() ? first : address;
    field = take_last_field(before);
  } while (field.ends_with(','));
  return first;
}

/// A host's name, or a pseudonym, without a port or grep's prefixes. Empty if it cannot be told from them.
inline std::string_view name_in(std::string_view field) noexcept {
  if (field == "unix:") {  // nginx's word for a local socket
    return field;
  }
  std::string_view name = field;
  if (field.find(':') != std::string_view::npos) {
    name = without_port(field);
    std::string_view prefix = name.substr(0, name.rfind(':') + 1);
    name.remove_prefix(prefix.size());
    take_until(prefix, ':');
    const std::string_view line_number = take_until(prefix, ':');
    if (is_number(name) || !prefix.empty() || !(line_number.empty() || is_number(line_number))) {
      return {};
    }
  }
  return name.find_first_of("\x1b\"{}()[],;|") == std::string_view::npos ? name : std::string_view();
}

inline std::string_view client_among(std::string_view fields) noexcept {
  const std::string_view user = take_last_field(fields);
  std::string_view field = take_last_field(fields);
  if (field != "-") {
    // Either the ident is left out, as in "vhost client user", or it has a value.
    const std::string_view address = first_address(fields, field);
    if (!address.empty()) {
      return address;
    }
    field = take_last_field(fields);
    const std::string_view before_ident = first_address(fields, field);
    if (!before_ident.empty() || user == "-") {
      return before_ident;
    }
    while (!field.empty() && field != "-") {  // a user's name may have spaces
      field = take_last_field(fields);
    }
  }
  field = take_last_field(fields);
  if (field == "-") {  // an empty forwarded-for field, which the peer's address may come before
    const std::string_view peer = take_last_field(fields);
    const std::string_view address = first_address(fields, peer);
    return address.empty() ? field : address;
  }
  const std::string_view address = first_address(fields, field);
  return address.empty() ? name_in(field) : address;
}

inline std::size_t offset_of(std::string_view part, std::string_view whole) noexcept {
  return static_cast<std::size_t>(part.data() - whole.data());
}

/// Whether an address comes just before `client`, which is a part of `fields`. Formats put proxies and virtual hosts on
/// either side of the client, so either field could be it, unless a port marks the first as the server's.
inline bool has_rival(std::string_view fields, std::string_view client) noexcept {
  std::string_view before = fields.substr(0, offset_of(client, fields) + 1);
  take_last_field(before);
  const std::string_view previous = take_last_field(before);
  const std::string_view address = address_in(previous);
  return !address.empty() && (previous.ends_with(address) || as_address(client).empty());
}

/// Whether `client`, which is a part of `line`, comes straight after a number from `grep -n`.
inline bool follows_line_number(std::string_view line, std::string_view client) noexcept {
  std::string_view prefix = line.substr(0, offset_of(client, line));
  if (!prefix.ends_with(':')) {
    return false;
  }
  prefix.remove_suffix(1);
  return is_number(prefix.substr(prefix.rfind(':') + 1));
}

/// The client in "[PREFIX] client ident user": "-" if it is not logged, and empty if it cannot be told.
inline std::string_view client_in(std::string_view fields, bool numbered) noexcept {
  if (fields.ends_with(" - -")) {  // nearly every line of a plain log
    const std::string_view plain = fields.substr(0, fields.size() - 4);
    if (std::ranges::all_of(plain, [](char c) { return is_digit_or_dot(c); })) {
      return plain;
    }
  }
  if (fields.find("message repeated ") != std::string_view::npos) {
    return {};  // syslog's line for several requests must not pass for one
  }
  const std::string_view client = client_among(fields);
  if (client.empty() || has_rival(fields, client)) {
    return {};
  }
  if (numbered && !follows_line_number(fields, client)) {
    // A line number from 2000 to 3999 looks like the start of an IPv6 address.
    std::string_view rest = client;
    if (is_number(take_until(rest, ':')) && is_ipv6(rest)) {
      return rest;
    }
  }
  return client;
}

}  // namespace log_report
