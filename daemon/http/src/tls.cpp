#include "http/tls.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <new>
#include <stdexcept>
#include <system_error>

namespace poolwatch::serving {
namespace {

/// The first of this thread's errors, which is the cause of the others. Forgets them all.
std::string take_openssl_error() {
  const unsigned long code = ERR_peek_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* const reason = ERR_reason_error_string(code);
  return reason ? reason : "unknown error";
}

void check_loaded(int result, std::string_view what, const std::string& file) {
  if (result == 1) return;
  throw std::invalid_argument(fmt::format("cannot use \"{}\" as {}: {}", file, what, take_openssl_error()));
}

TlsContext new_tls_context() {
  ERR_clear_error();
  TlsContext context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  if (!context) throw std::invalid_argument("cannot set up TLS: " + take_openssl_error());
  // The system's configuration may ask for more.
  if (SSL_CTX_get_min_proto_version(context.get()) < TLS1_2_VERSION) {
    SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  }
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS);
  // Clients resume with tickets, which they store themselves.
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  return context;
}

void require_client_certificates(SSL_CTX* context, const std::string& ca_file) {
  check_loaded(SSL_CTX_load_verify_file(context, ca_file.c_str()), "PEM certificates of authorities",
               ca_file);
  SSL_CTX_set_client_CA_list(context, SSL_load_client_CA_file(ca_file.c_str()));
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // Without one, OpenSSL fails the handshake of a verified client that resumes.
  constexpr std::array<unsigned char, 1> session_context{};
  SSL_CTX_set_session_id_context(context, session_context.data(), session_context.size());
}

}  // namespace

TlsContext load_server_tls(const TlsOptions& options) {
  const auto& [cert_file, key_file, client_ca_file] = options;
  if (cert_file.empty() && key_file.empty() && client_ca_file.empty()) return nullptr;
  if (cert_file.empty() || key_file.empty()) {
    throw std::invalid_argument("TLS needs both a certificate file and a key file");
  }
  TlsContext context = new_tls_context();
  // OpenSSL would ask the terminal for a passphrase, and wait.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  check_loaded(SSL_CTX_use_certificate_chain_file(context.get(), cert_file.c_str()), "a PEM certificate",
               cert_file);
  const std::string key = fmt::format("the PEM key, with no passphrase, of \"{}\"", cert_file);
  check_loaded(SSL_CTX_use_PrivateKey_file(context.get(), key_file.c_str(), SSL_FILETYPE_PEM), key, key_file);
  check_loaded(SSL_CTX_check_private_key(context.get()), key, key_file);
  if (!client_ca_file.empty()) require_client_certificates(context.get(), client_ca_file);
  return context;
}

TlsContext load_client_tls(const std::string& ca_file) {
  TlsContext context = new_tls_context();
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  check_loaded(ca_file.empty() ? SSL_CTX_set_default_verify_paths(context.get())
                               : SSL_CTX_load_verify_file(context.get(), ca_file.c_str()),
               "PEM certificates of authorities", ca_file);
  return context;
}

TlsSession::TlsSession(const TlsContext& context) : ssl_(SSL_new(context.get()), SSL_free) {
  if (!ssl_) throw std::bad_alloc();
  SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  if (!SSL_get_rbio(ssl_.get()) || !SSL_get_wbio(ssl_.get())) throw std::bad_alloc();
  SSL_set_accept_state(ssl_.get());
}

TlsSession::TlsSession(const TlsContext& context, const std::string& host) : TlsSession(context) {
  SSL_set_connect_state(ssl_.get());
  const bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl_.get()), host.c_str()) == 1;
  if (is_address) return;
  if (SSL_set1_host(ssl_.get(), host.c_str()) != 1 ||
      SSL_set_tlsext_host_name(ssl_.get(), host.c_str()) != 1) {
    throw std::invalid_argument("the host's name cannot be used with TLS");
  }
}

TlsSession::Status TlsSession::receive(std::string_view incoming, std::string& text, std::string& outgoing) {
  SSL* const ssl = ssl_.get();
  ERR_clear_error();  // SSL_get_error() would take an older one for ours.
  const int size = static_cast<int>(incoming.size());
  if (size > 0 && BIO_write(SSL_get_rbio(ssl), incoming.data(), size) != size) throw std::bad_alloc();

  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  int result = 0;
  while ((result = SSL_read(ssl, record.data(), record.size())) > 0) text.append(record.data(), result);
  const int error = SSL_get_error(ssl, result);
  if (!is_established_) {
    is_established_ = SSL_is_init_finished(ssl) == 1;
    move_output_to(outgoing);
  }
  if (error == SSL_ERROR_WANT_READ) return Status::open;
  if (error == SSL_ERROR_ZERO_RETURN && is_established_) return Status::ended;

  failure_ = take_openssl_error();
  if (const long verdict = SSL_get_verify_result(ssl); verdict != X509_V_OK) {
    failure_ += fmt::format(" ({})", X509_verify_cert_error_string(verdict));
  }
  return Status::failed;
}

void TlsSession::send(std::string_view text, std::string& outgoing) {
  // A record at a time, since OpenSSL's buffer would stay as large as the largest answer.
  while (!text.empty()) {
    const std::size_t size = std::min<std::size_t>(text.size(), SSL3_RT_MAX_PLAIN_LENGTH);
    if (SSL_write(ssl_.get(), text.data(), static_cast<int>(size)) <= 0) {
      throw std::runtime_error("TLS: " + take_openssl_error());
    }
    text.remove_prefix(size);
    move_output_to(outgoing);
  }
}

void TlsSession::end(std::string& outgoing) {
  SSL_shutdown(ssl_.get());
  move_output_to(outgoing);
}

void TlsSession::move_output_to(std::string& outgoing) {
  BIO* const output = SSL_get_wbio(ssl_.get());
  const std::size_t start = outgoing.size();
  const std::size_t size = BIO_ctrl_pending(output);
  outgoing.resize(start + size);
  BIO_read(output, outgoing.data() + start, static_cast<int>(size));
}

}  // namespace poolwatch::serving
