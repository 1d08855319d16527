AC_PREREQ([2.69])
AC_INIT([lakemount], [0.5.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([src/base/error.c])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_LANG_PUSH([C++])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM()], [], [missing="$missing g++"])
AC_LANG_POP
: "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB
AC_SYS_LARGEFILE
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install the Debian package pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [missing="$missing pkg-config"])

dnl LM_NEED(MODULE, DEBIAN-PACKAGE)
AC_DEFUN([LM_NEED], [
  AC_MSG_CHECKING([for $1])
  PKG_CHECK_EXISTS([$1], [AC_MSG_RESULT([yes]); modules="$modules $1"], [AC_MSG_RESULT([no]); missing="$missing $2"])])

dnl LM_OPTIONAL(NAME, MODULE, DEBIAN-PACKAGE, PURPOSE, DEFAULT): defines HAVE_NAME for C and for automake.
AC_DEFUN([LM_OPTIONAL], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1], [$4 (default: $5)])], [], [with_$1=$5])
  AS_IF([test "$with_$1" != no], [PKG_CHECK_EXISTS([$2], [with_$1=yes; modules="$modules $2"], [
    AS_IF([test "$with_$1" = yes], [missing="$missing $3"], [AC_MSG_NOTICE([building without $4: it needs the Debian package $3])])
    with_$1=no])])
  AS_IF([test "$with_$1" = yes], [AC_DEFINE(m4_toupper([HAVE_$1]), [1], [$4])])
  AM_CONDITIONAL(m4_toupper([HAVE_$1]), [test "$with_$1" = yes])])

LM_NEED([glib-2.0 >= 2.74], [libglib2.0-dev])
LM_NEED([fuse3 >= 3.14], [libfuse3-dev])
LM_NEED([libcurl], [libcurl4-openssl-dev])
LM_NEED([libcrypto], [libssl-dev])
LM_NEED([libcjson], [libcjson-dev])
LM_NEED([expat], [libexpat1-dev])
LM_NEED([sqlite3], [libsqlite3-dev])
LM_NEED([libisal], [libisal-dev])
LM_NEED([libdeflate], [libdeflate-dev])
LM_NEED([libzstd], [libzstd-dev])
LM_NEED([liblz4], [liblz4-dev])
LM_NEED([liblzma], [liblzma-dev])
LM_NEED([libzip], [libzip-dev])
LM_NEED([libarchive], [libarchive-dev])
LM_NEED([libbrotlidec], [libbrotli-dev])
AC_CHECK_LIB([bz2], [BZ2_bzDecompressInit], [LIBS="-lbz2 $LIBS"], [missing="$missing libbz2-dev"])
LM_OPTIONAL([mysql], [libmariadb], [libmariadb-dev], [merge from MySQL and MariaDB], [check])
LM_OPTIONAL([postgresql], [libpq], [libpq-dev], [merge from PostgreSQL], [check])
LM_OPTIONAL([odbc], [odbc], [unixodbc-dev], [merge through ODBC], [check])
AS_IF([test -n "$missing"], [AC_MSG_ERROR([packages are missing. On Debian: apt-get install$missing])])
PKG_CHECK_MODULES([DEPS], [$modules])
dnl Warnings in the libraries' headers are not ours.
DEPS_CFLAGS=$(echo " $DEPS_CFLAGS" | sed 's/ -I/ -isystem /g')

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_WITH([zsh-completions], [AS_HELP_STRING([--with-zsh-completions=DIR], [default: DATADIR/zsh/site-functions])],
  [], [with_zsh_completions='${datadir}/zsh/site-functions'])
AC_SUBST([zshcompletiondir], [$with_zsh_completions])
AM_CONDITIONAL([NATIVE_BUILD], [test "$cross_compiling" != yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
