/* SPDX-License-Identifier: BSD-2-Clause */
/* What echo-compartment and its applications say to each other. */
#ifndef ECHO_COMPARTMENT_PROTOCOL_H
#define ECHO_COMPARTMENT_PROTOCOL_H

#include <apps/echo-raw/answer.h>
#include <capio/e1000e.h>

/* The driver makes a call for each frame, with these loans. */
enum {
	LOAN_FRAME, /* to read, where the card put it */
	LOAN_ROOM,  /* to write an answer in, where the card will fetch it */
	LOANS,
};

/* What an application may ask. Each gives 0, or minus an errno. */
enum {
	ASK_ENDPOINT, /* fill the packet in, as a struct endpoint */
	ASK_SEND,     /* send that many bytes of the room; once in a call */
};

#endif
